package main

func (isa) text() {}
