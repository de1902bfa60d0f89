// Manual writes parley's help as the command reference on stdout or, given a
// directory, as manual pages there.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/parley/parley/internal/ui/cli"
)

func main() {
	root := cli.Root()
	if len(os.Args) > 1 {
		if err := doc.GenManTree(root, &doc.GenManHeader{Source: "parley", Manual: "parley"}, os.Args[1]); err != nil {
			log.Fatal(err)
		}
		return
	}
	fmt.Printf("# Commands\n\nThis page is the help text; `make docs` writes it. Every command also takes:\n\n```\n%s```\n", root.PersistentFlags().FlagUsages())
	describe(root)
}

func describe(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Long == "" || cmd.Example == "" {
			log.Fatalf("%s has no help, or no example", cmd.CommandPath())
		}
		fmt.Printf("\n## %s\n\n```\n%s %s\n\n%s\n", cmd.CommandPath(), parent.CommandPath(), cmd.Use, cmd.Long)
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			fmt.Printf("\n%s", flags)
		}
		fmt.Printf("\nExamples:\n%s\n```\n", cmd.Example)
		describe(cmd)
	}
}
