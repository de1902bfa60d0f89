package mux

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/internal/fault"
)

// serverOptions are the global options that can keep a pane from being opened. They are the
// user's, so parley names them and never changes them.
type serverOptions struct {
	version        string
	windowSize     string
	exitUnattached bool
}

// readOptions asks the server for its options, after running the commands in first.
func (o opener) readOptions(ctx context.Context, first ...string) (serverOptions, error) {
	output, err := o.run(ctx, o.server, slices.Concat(first, []string{
		"display-message", "-p", "version #{version}", ";",
		"show-options", "-g", "-w", "window-size", ";",
		"show-options", "-s", "exit-unattached",
	})...)
	if err != nil {
		return serverOptions{}, err
	}
	var options serverOptions
	for line := range strings.SplitSeq(output, "\n") {
		name, value, _ := strings.Cut(line, " ")
		switch name {
		case "version":
			options.version = value
		case "window-size":
			options.windowSize = value
		case "exit-unattached":
			options.exitUnattached = value == "on"
		}
	}
	return options, nil
}

// checkWindowSize refuses to ask a running server for a window that would crash it.
func (o opener) checkWindowSize(ctx context.Context) error {
	options, _ := o.readOptions(ctx) // With no server there is nothing to lose.
	return options.checkWindowSize()
}

// checkServerStays fails if an option would end a server that has just been given a detached
// session. A server that has ended already is started once more, to read the user's config.
func (o opener) checkServerStays(ctx context.Context) error {
	options, err := o.readOptions(ctx, "start-server", ";")
	if err != nil { // The server may have been exiting at that moment.
		options, _ = o.readOptions(ctx, "start-server", ";")
	}
	if options.exitUnattached && !o.hasClient(ctx) {
		return fault.New(fault.Unconfirmed, "tmux's exit-unattached option is on, so its server ends while no client is attached").
			WithHint("run parley from inside tmux, or take exit-unattached out of tmux.conf")
	}
	return options.checkWindowSize()
}

func (o opener) hasClient(ctx context.Context) bool {
	clients, err := o.run(ctx, o.server, "list-clients")
	return err == nil && clients != ""
}

func (options serverOptions) checkWindowSize() error {
	crashes := slices.ContainsFunc([]string{"3.3", "3.4", "3.5", "3.6"}, func(release string) bool {
		return strings.HasPrefix(options.version, release)
	})
	if !crashes || options.windowSize != "manual" {
		return nil
	}
	return fault.New(fault.Unconfirmed, "tmux %s crashes on a new window while its global window-size option is manual", options.version).
		WithHint("take it out of tmux.conf, and in a running server use: tmux set-option -gu window-size")
}
