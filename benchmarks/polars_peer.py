"""Runs the core suite's workloads in Polars, for polars.go.

Each line of input is "answer NAME", which writes the result to answer.parquet and picks the
quicker of Polars' two engines, or "time NAME". The reply is a time in milliseconds.
"""

import functools
import sys
import time

import polars as pl

folder, c = sys.argv[1], pl.col


@functools.cache
def table(name):
    return pl.read_parquet(f"{folder}/{name}.parquet").rechunk().lazy()


@functools.cache
def split(name, column, key):
    return [part.lazy().set_sorted(key) for part in table(name).collect().partition_by(column)]


def merged(parts, key):
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return merged(parts[:half], key).merge_sorted(merged(parts[half:], key), key)


def top3(per):
    best = c("sale_id", "price").top_k_by("price", 3)
    return table("sales").group_by(per).agg(best).explode("sale_id", "price")


def latest():
    return table("parts").group_by("k").agg(c("value").max_by(c("version") * 4 + c("part")))


revenue = (c("qty") * c("price")).sum()
plans = {
    "filter": lambda: table("sales").filter(c("store_id") < 500, c("qty").is_between(10, 20), c("price") < 50000).select(revenue),
    "like": lambda: table("sales").filter(c("note").str.contains("1234", literal=True)).select(pl.len()),
    "star": lambda: table("sales").join(table("items"), "item_id").join(table("stores"), "store_id")
    .filter(c("category") == 7, c("region") < 5).group_by("store_id").agg(revenue, c("note").max()),
    "join": lambda: table("sales").join(table("items"), "item_id").select((c("category") * c("qty")).cast(pl.Int64).sum()),
    "groupjoin": lambda: table("items").join(table("sales"), "item_id", how="left").group_by("item_id")
    .agg(c("sale_id").count(), pl.when(c("price").count() > 0).then(c("price").sum())),
    "agg100k": lambda: table("sales").group_by("user_id").agg(c("price").sum()),
    "agg2m": lambda: table("sales").group_by("item_id").agg(c("price").sum()),
    "aggstr": lambda: table("sales").group_by(c("note").str.slice(0, 10)).len(),
    "small": lambda: table("tiny").filter(c("a") > 5).group_by("g").agg(c("a").sum()),
    "topn": lambda: table("sales").select("sale_id", "price", "note").sort("price", "sale_id", descending=[True, False]).head(100),
    "top3": lambda: top3("user_id"),
    "top3wide": lambda: top3("item_id"),
    "sort": lambda: table("sales").select("item_id", "sale_id").sort("item_id"),
    "sortstr": lambda: table("sales").filter(c("sale_id") < table("sales").select(pl.len()).collect().item() // 4).select("note").sort("note"),
    "merge": lambda: merged(split("runs", "sender", "ts"), "ts").drop("sender"),
    "latest": latest,
    "latest_tail": lambda: latest().sort("k", descending=True).head(10),
}


def milliseconds(plan, engine):
    start = time.perf_counter()
    plan.collect(engine=engine)
    return (time.perf_counter() - start) * 1000


for line in sys.stdin:
    verb, name = line.split()
    if verb == "answer":
        plan = plans[name]()
        plan.collect().write_parquet(f"{folder}/answer.parquet")
        quicker = min(["in-memory", "streaming"], key=lambda engine: milliseconds(plan, engine))
    print(milliseconds(plan, quicker) if verb == "time" else 0, flush=True)
