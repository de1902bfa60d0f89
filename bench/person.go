package main

import (
	"fmt"
	"time"

	"github.com/parley/parley/internal/rig"
)

// answers times `unit answer` to its proof, with each real CLI.
func (b *bench) answers() {
	table("Allowing a dialog, with proof", "Harness", "ms")
	for _, name := range rig.Agents {
		box, model := rig.NewBox(b).Repo().WithAgents(name)
		box.Init().Parley("unit", "spawn", "--harness", name, "--handle", "w")
		person := box.Person()
		count := 0
		allow := func() time.Duration {
			count++
			file := fmt.Sprintf("file-%d-end", count)
			model.On(name, file, rig.Step{Run: "touch " + file, Escalate: true})
			box.Becomes("w", "idle")
			box.Parley("unit", "nudge", "w", "-m", file)
			rig.Eventually(b, "it is at a dialog", func() bool { return box.Unit("w").Text("dialog.answerable") == "true" })
			id := box.Unit("w").Text("dialog.id")
			return running(person, "parley", "unit", "answer", "w", "allow", "--dialog", id)()
		}
		row("%s | %.0f", name, medians(5, allow)[0])
		box.Parley("unit", "close", "w")
	}
}

// notifications times the commands of `notify`, and what having it on costs a sender.
func (b *bench) notifications() {
	phone := rig.StartNtfy(b)
	on := rig.NewBox(b).Repo()
	off := rig.NewBox(b).Repo()
	for _, box := range []*rig.Box{on, off} {
		box.Parley("unit", "register", "--standing", "--handle", "me")
	}
	phone.SetUp(on, phone.URL)
	person := on.Person()
	send := []string{"parley", "mail", "send", "--to", "me", "--body", "b"}

	table("Notifications, with ntfy on loopback", "Command", "ms")
	ms := medians(31, running(off, send...), running(on, send...))
	row("`mail send` to the owner, with notifications off | %.1f", ms[0])
	row("The same, with them on | %.1f", ms[1])
	ms = medians(5,
		running(person, "parley", "notify", "setup", "--ntfy", phone.URL+"/parley", "--token-file", on.Path("~/token")),
		running(person, "parley", "notify", "test"),
		running(person, "parley", "notify", "off"),
	)
	for i, verb := range []string{"setup", "test", "off"} {
		row("`notify %s` | %.0f", verb, ms[i])
	}
}
