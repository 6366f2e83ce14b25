"""Checks Volley's Flight server and client against pyarrow's, on loopback. From the repository's root:

    micromamba create -y -p /tmp/pyarrow -c conda-forge pyarrow-core libarrow-flight libarrow-compute
    /tmp/pyarrow/bin/python benchmarks/flight/pyarrow_check.py
"""

import pathlib
import subprocess

import pyarrow as pa
import pyarrow.flight as flight

ROWS = 600_000


def part(number):
    ids = range(number * ROWS, (number + 1) * ROWS)
    return pa.table({
        "id": pa.array(ids, pa.int32()),
        "name": pa.array([f"name {i % 1000 + number}" if i % 11 else None for i in ids]).dictionary_encode(),
        "note": pa.array([f"a rather long note {i}" for i in ids], pa.string_view()),
        "tags": pa.array([[i % 5] * (i % 3) for i in ids], pa.list_(pa.int16())),
    })


class Server(flight.FlightServerBase):
    """Has two endpoints, one of them compressed, and knows nothing of join filters."""

    parts = [part(0), part(1)]

    def get_flight_info(self, context, descriptor):
        endpoints = [flight.FlightEndpoint(ticket, []) for ticket in (b"0", b"1")]
        return flight.FlightInfo(self.parts[0].schema, descriptor, endpoints, -1, -1, ordered=True)

    def do_get(self, context, ticket):
        number = [b"0", b"1"].index(ticket.ticket)
        return flight.RecordBatchStream(self.parts[number], pa.ipc.IpcWriteOptions(compression=[None, "zstd"][number]))


def expect(what, holds):
    print("ok  " if holds else "FAIL", what)
    return holds


def checks(client):
    def read(ticket):
        table = client.do_get(flight.Ticket(ticket)).read_all()
        table.validate(full=True)
        return table

    shards = pa.concat_tables(read(f"shard {number}") for number in range(4))
    yield expect(f"the merge of four shards is pyarrow's stable sort of their {len(shards)} rows", read("merged").equals(shards.sort_by("at")))
    yield expect("12 rows of 600 kB fit a limit of 4 MiB", read("wide")["s"].to_pylist() == [str(row % 10) * 600_000 for row in range(12)])
    try:
        read("failing")
        yield expect("a failing query is an error", False)
    except pa.ArrowInvalid as error:
        yield expect("a division by zero is an invalid argument", "division by zero" in str(error))

    sent = {name: [value for table in Server.parts for value in table[name].to_pylist()] for name in Server.parts[0].column_names}
    yield expect("Volley reads pyarrow's endpoints in order, and sends them back", read("relayed").to_pydict() == sent)
    yield expect("pyarrow's server ignores a join filter", sorted(read("joined")["id"].to_pylist()) == sent["id"][::7])


def main():
    with Server("grpc://127.0.0.1:0") as server:
        command = ["go", "run", ".", "-serve", str(server.port)]
        with subprocess.Popen(command, cwd=pathlib.Path(__file__).parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as volley:
            address = volley.stdout.readline().strip()
            if not address:
                raise SystemExit("Volley's server did not start")
            print("pyarrow", pa.__version__)
            client = flight.connect("grpc://" + address, generic_options=[("grpc.max_receive_message_length", 4 << 20)])
            passed = list(checks(client))
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
