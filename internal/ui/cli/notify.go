package cli

import (
	"github.com/spf13/cobra"

	"github.com/parley/parley/internal/work/notify"
)

func (a *program) notifyCommand() *cobra.Command {
	return group("notify", "Be told on a phone what needs you, and answer from there", notify.SetupCommand+"\nparley notify test",
		a.notifySetupCommand(), a.notifyTestCommand(), a.notifyOffCommand())
}

func (a *program) notifySetupCommand() *cobra.Command {
	cmd := leaf("setup --ntfy URL --token-file FILE", `Send notifications to a phone through an ntfy server

Whatever has needed you for 30 seconds (notify_after in the settings) is sent to the topic. Its
buttons publish your answer to a second topic, TOPIC-answers. They are offered only if both topics
refuse anonymous reading. A button carries the token unless anyone may write to TOPIC-answers, so
give the token of an ntfy user who has only these two topics. Only a person may run this command.`,
		"parley notify setup --ntfy https://ntfy.example.org/parley --token-file ~/ntfy-token", cobra.NoArgs)
	var options notify.SetupOptions
	cmd.Flags().StringVar(&options.URL, "ntfy", "", "the topic's `URL`; if it names only a server, the topic is parley")
	cmd.Flags().StringVar(&options.TokenFile, "token-file", "", "a `file` that holds an access token; parley keeps a copy")
	cmd.Flags().StringVar(&options.Owner, "owner", "", "whose items to send, by `handle`, if there are several owners")
	_ = cmd.MarkFlagRequired("ntfy") // The flag exists.
	return a.withHub(cmd, func([]string) error {
		status, err := a.app.SetUpNotifications(a.ctx, options)
		if err != nil {
			return err
		}
		a.warnOf(status)
		return a.say(status, "notifications go to %s\nsubscribe to that topic in the ntfy app, and then run: parley notify test", status)
	})
}

func (a *program) notifyTestCommand() *cobra.Command {
	cmd := leaf("test", "Check the server's access rules, and send one notification", "parley notify test", cobra.NoArgs)
	return a.withHub(cmd, func([]string) error {
		status, err := a.app.TestNotifications(a.ctx)
		if err != nil {
			return err
		}
		a.warnOf(status)
		return a.say(status, "sent a test notification to %s", status)
	})
}

func (a *program) notifyOffCommand() *cobra.Command {
	cmd := leaf("off", "Turn notifications off, withdraw them and delete the token", "parley notify off", cobra.NoArgs)
	return a.withHub(cmd, func([]string) error {
		warning, err := a.app.StopNotifications(a.ctx)
		if err != nil {
			return err
		}
		if warning != "" {
			a.warnf("warning: %s", warning)
		}
		return a.say(object{"off": true}, "notifications are off, and no button works")
	})
}

func (a *program) warnOf(status notify.Status) {
	for _, warning := range status.Warnings {
		a.warnf("warning: %s", warning)
	}
}
