// Empty is the floor E: a Go program that does nothing.
package main

func main() {}
