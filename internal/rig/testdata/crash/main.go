// Crash prints a usage error, and then ends in the way that its argument names.
package main

import (
	"fmt"
	"os"
	"sync"
)

var kept []byte

func main() {
	fmt.Fprintln(os.Stderr, "bad usage")
	switch os.Args[1] {
	case "panic":
		panic("on purpose")
	case "fatal":
		new(sync.Mutex).Unlock()
	case "memory":
		kept = make([]byte, 1<<47) // more than the address space has room for
	case "recover": // as parley's hooks do
		fmt.Fprintln(os.Stderr, "parley: panic: on purpose")
		return
	}
	os.Exit(2)
}
