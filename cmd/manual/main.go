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
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	root := cli.Root()
	if len(args) > 0 {
		header := &doc.GenManHeader{Source: "parley", Manual: "parley"}
		return doc.GenManTree(root, header, args[0])
	}
	fmt.Print("# Commands\n\nThis page is the help text; `make docs` writes it. Every command also takes:\n\n")
	fmt.Printf("```\n%s```\n", root.PersistentFlags().FlagUsages())
	return printSubcommands(root)
}

// printSubcommands prints a section for every command below parent.
func printSubcommands(parent *cobra.Command) error {
	for _, cmd := range parent.Commands() {
		if cmd.Long == "" || cmd.Example == "" {
			return fmt.Errorf("%s has no help, or no example", cmd.CommandPath())
		}
		fmt.Printf("\n## %s\n\n", cmd.CommandPath())
		fmt.Printf("```\n%s %s\n\n%s\n", parent.CommandPath(), cmd.Use, cmd.Long)
		if flags := cmd.LocalFlags().FlagUsages(); flags != "" {
			fmt.Printf("\n%s", flags)
		}
		fmt.Printf("\nExamples:\n%s\n```\n", cmd.Example)
		if err := printSubcommands(cmd); err != nil {
			return err
		}
	}
	return nil
}
