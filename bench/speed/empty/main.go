// Command empty is the baseline for the start-up time of a Go program.
package main

func main() {}
