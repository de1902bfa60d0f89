package app

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/parley/parley/internal/sys/files"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/caller"
	"github.com/parley/parley/internal/team/setup"
	"github.com/parley/parley/internal/team/unit"
	"github.com/parley/parley/internal/work/gate"
	"github.com/parley/parley/internal/work/notify"
)

// InitOptions say what `parley init` is to do.
type InitOptions struct {
	// Setup says which files to change. Init fills in its Hub.
	Setup setup.Options
	// Owner, if set, is the handle of an owner to register.
	Owner string
	// AskForOwner asks a person for that handle, if the hub has no owner and none is named.
	// An empty answer registers none.
	AskForOwner func() (string, error)
}

// InitResult is what Init did.
type InitResult struct {
	setup.Report
	// Owners are all the owners, if Init registered one.
	Owners []unit.Unit `json:"-"`
}

// Init installs parley into the harnesses and sees that the hub has an owner, or else removes
// parley from them. Neither a dry run nor a removal creates a hub.
func Init(ctx context.Context, invocation Invocation, options InitOptions) (InitResult, error) {
	_, location, err := Locate(invocation.HubFlag)
	if err != nil {
		return InitResult{}, err
	}
	if options.Owner != "" {
		if err := unit.CheckHandle(options.Owner); err != nil {
			return InitResult{}, err
		}
	}
	options.Setup.Hub = location
	report, err := setup.Run(options.Setup)
	if err != nil {
		return InitResult{}, err
	}
	result := InitResult{Report: report}
	switch {
	case options.Setup.DryRun:
		return result, nil
	case options.Setup.Remove:
		result.Remains, err = listRemains(ctx, invocation, location)
		if files.Exists(gate.Dir()) {
			result.Remains = append(result.Remains, "the checkouts in which checks ran: "+gate.Dir())
		}
		if notify.IsOn() {
			result.Remains = append(result.Remains, "the ntfy token, which `parley notify off` deletes")
		}
		return result, err
	}

	a, err := invocation.Open(ctx, caller.Here())
	if err != nil {
		return InitResult{}, err
	}
	defer a.Finish()
	err = a.ensureOwner(ctx, options, &result)
	if !notify.IsOn() {
		result.Steps = append(result.Steps, "notifications to a phone are off; if you want them: "+notify.SetupCommand)
	}
	return result, err
}

// ensureOwner registers the owner that the options name, or that a person names now. If the
// hub is left with no owner, it adds that to the person's steps.
func (a *App) ensureOwner(ctx context.Context, options InitOptions, result *InitResult) error {
	existing, err := a.Owners(ctx)
	if err != nil {
		return err
	}
	handle := options.Owner
	if handle == "" && len(existing) > 0 {
		return nil
	}
	if handle == "" && a.caller.IsPerson() {
		handle, err = options.AskForOwner()
		if err != nil {
			return err
		}
	}
	if handle == "" {
		result.Steps = append(result.Steps, "make your mailbox: parley unit register --standing --handle NAME")
		return nil
	}
	owner, owners, err := a.RegisterOwner(ctx, handle)
	if err != nil {
		return err
	}
	result.Owner = owner.Handle
	result.Owners = owners
	return nil
}

// listRemains lists what a removal leaves for the person to delete.
func listRemains(ctx context.Context, invocation Invocation, location string) ([]string, error) {
	if !hub.Exists(location) {
		return nil, nil
	}
	a, err := invocation.Open(ctx, caller.Here())
	if err == nil { // A hub that cannot be opened does not make the removal fail.
		defer a.Finish()
		return setup.Remains(ctx, a.hub, a.caller.Dir)
	}
	return nil, nil
}

// Doctor checks the set-up. Anyone may run it, since it has to work when the hub does not.
func Doctor(ctx context.Context, hubFlag, version string) []setup.Finding {
	settings, location, err := Locate(hubFlag)
	if err != nil {
		return []setup.Finding{setup.BadSettings(err)}
	}
	options := setup.DoctorOptions{Settings: settings, Hub: location, Version: version, Origin: caller.Here()}
	options.More = []setup.Check{func(ctx context.Context) []setup.Finding { return checkPhone(ctx, location) }}
	return setup.Doctor(ctx, options)
}

// HubID is a digest of the hub's location, which may itself hold a password. With it, doctor
// sees which hub parley chooses in an agent's environment, without creating that hub.
func HubID(hubFlag string) (string, error) {
	_, location, err := Locate(hubFlag)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(location))), nil
}
