package main

func (isa) unpacking() {}
