// Package top is the person's live view: what waits for them, who is doing what,
// and the events. It shows and calls; the rules are elsewhere.
package top

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/sys/hub"
	"github.com/parley/parley/internal/team/decision"
	"github.com/parley/parley/internal/team/mail"
	"github.com/parley/parley/internal/team/status"
	"github.com/parley/parley/internal/team/wake"
)

const (
	// calm is the least time between two loads, however busy the hub.
	calm = 100 * time.Millisecond
	// frames is how often, each second, the terminal is brought up to date.
	frames = 20
)

// Run shows the dashboard until the person quits.
func Run(ctx context.Context, w *app.App, client mail.Client) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	src := source{ctx, w, client}
	program := tea.NewProgram(&model{source: src, snap: src.load("")}, tea.WithContext(ctx), tea.WithFPS(frames))
	// Both end with ctx, and a hub that is out of reach shows in the next load.
	go func() { _ = w.WatchBeside(ctx) }()
	go func() {
		_ = w.Hub().Wait(ctx, func(*hub.Tx) (bool, error) {
			program.Send(changed{})
			return false, ctx.Err()
		})
	}()
	_, err := program.Run()
	return err
}

type panel int

const (
	inboxPanel panel = iota
	unitsPanel
	eventsPanel
)

// The messages of the program, besides snapshot.
type (
	changed struct{}
	rested  struct{}
	opened  mail.Message
	done    string // what an action came to
)

// prompt is a question on the bottom line.
type prompt struct {
	label  string
	typed  []rune
	yesNo  bool
	submit func(answer string) tea.Cmd
}

type model struct {
	source
	snap          snapshot
	loading, late bool // a load is under way; the hub has changed since it began
	width, height int

	focus   panel
	cursor  [3]int
	query   string
	reading *mail.Message
	scroll  int
	asking  *prompt
	notice  string
}

func (m *model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case changed:
		return m, m.reload()
	case snapshot:
		m.replace(msg)
		return m, tea.Tick(calm, func(time.Time) tea.Msg { return rested{} })
	case rested:
		if m.loading = false; m.late {
			return m, m.reload()
		}
	case opened:
		m.reading, m.scroll = new(mail.Message(msg)), 0
	case done:
		m.notice, m.reading = string(msg), nil
		return m, m.reload()
	case tea.PasteMsg:
		if m.asking != nil && !m.asking.yesNo {
			m.asking.typed = append(m.asking.typed, []rune(msg.Content)...)
		}
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+c" {
			return m, tea.Quit
		}
		if m.notice = ""; m.asking != nil {
			return m, m.answer(msg)
		}
		return m, m.press(msg.String())
	}
	return m, nil
}

func (m *model) reload() tea.Cmd {
	if m.late = m.loading; m.loading {
		return nil
	}
	m.loading = true
	src, query := m.source, m.query
	return func() tea.Msg { return src.load(query) }
}

// replace keeps each cursor on the thing that it was on, so that new mail never
// slides under a key.
func (m *model) replace(next snapshot) {
	if was := m.message(); was != nil && m.reading == nil && (was.Unread || m.notice == "") {
		if i := slices.IndexFunc(next.inbox, func(other mail.Message) bool { return other.ID == was.ID && other.Unread == was.Unread }); i >= 0 {
			m.cursor[inboxPanel] = i
		}
	}
	if was := m.unit(); was != nil {
		m.cursor[unitsPanel] = slices.IndexFunc(next.units, func(other status.Row) bool { return other.ID == was.ID })
	}
	m.snap = next
	m.move(0)
}

func (m *model) move(by int) {
	m.cursor[m.focus] += by
	for p, size := range []int{len(m.snap.inbox), len(m.snap.units), len(m.snap.events)} {
		m.cursor[p] = max(0, min(m.cursor[p], size-1))
	}
}

// message is the one that is open or under the cursor, if any.
func (m *model) message() *mail.Message {
	if m.reading != nil || len(m.snap.inbox) == 0 {
		return m.reading
	}
	return &m.snap.inbox[m.cursor[inboxPanel]]
}

func (m *model) unit() *status.Row {
	if len(m.snap.units) == 0 {
		return nil
	}
	return &m.snap.units[m.cursor[unitsPanel]]
}

func (m *model) press(key string) tea.Cmd {
	step := map[string]int{"down": 1, "j": 1, "up": -1, "k": -1, "pgdown": 10, "space": 10, "pgup": -10}[key]
	switch {
	case step != 0 && m.reading != nil:
		m.scroll = max(0, m.scroll+step)
	case step != 0:
		m.move(step)
	case (key == "esc" || key == "q") && m.reading != nil:
		m.reading = nil
	case key == "q":
		return tea.Quit
	case key == "esc":
		return m.search("")
	case key == "tab" && m.reading == nil:
		m.focus = (m.focus + 1) % 3
	case key == "/":
		m.asking = &prompt{label: "Search: ", submit: m.search}
	case m.focus == unitsPanel && m.unit() != nil && (key == "enter" || key == "f"):
		return m.jump(m.unit().ID.String())
	case m.focus == inboxPanel && m.message() != nil:
		return m.pressOn(*m.message(), key)
	}
	return nil
}

func (m *model) search(query string) tea.Cmd {
	m.query, m.focus, m.reading, m.cursor[inboxPanel] = query, inboxPanel, nil, 0
	return m.reload()
}

// act runs an action away from Update, and reports what it came to.
func act(action func() (string, error)) tea.Cmd {
	return func() tea.Msg {
		said, err := action()
		if err != nil {
			said = fault.From(err).Message
		}
		return done(said)
	}
}

func (s source) jump(name string) tea.Cmd {
	return act(func() (string, error) {
		u, err := s.waker.Focus(s.ctx, name)
		if !u.Shown {
			return "to see it: " + u.Attach, err
		}
		return "showing " + u.Handle, err
	})
}

func (m *model) pressOn(msg mail.Message, key string) tea.Cmd {
	s := m.source
	switch key {
	case "enter":
		return func() (result tea.Msg) {
			if err := s.client.Read(s.ctx, msg.ID, false, func(whole mail.Message) error { result = opened(whole); return nil }); err != nil {
				return done(err.Error())
			}
			return result
		}
	case "a":
		return act(func() (string, error) {
			_, err := s.client.Ack(s.ctx, []mail.ID{msg.ID})
			return "acked " + msg.ID.String(), err
		})
	case "f":
		return s.jump(msg.From)
	case "r":
		m.asking = &prompt{label: "Reply to " + msg.ID.String() + ": ", submit: func(body string) tea.Cmd {
			return act(func() (string, error) {
				sent, err := s.client.Reply(s.ctx, msg.ID, mail.Draft{Body: body}, msg.Unread && msg.Action == "")
				if err != nil {
					return "", fmt.Errorf("not sent (%w): %s", err, body)
				}
				return "sent " + sent.ID.String() + told(s.waker.Waker().Announce(s.ctx, sent).Deliveries), nil
			})
		}}
	case "y", "n":
		if !m.snap.pending[msg.ID] {
			m.notice = msg.ID.String() + " waits for no approval"
			return nil
		}
		// The whole request is on the screen while the person confirms.
		m.reading, m.scroll = &msg, 0
		m.asking = &prompt{yesNo: true, label: map[string]string{"y": "Approve", "n": "Deny"}[key] + " " + msg.ID.String() + "? Enter confirms, any other key cancels."}
		m.asking.submit = func(string) tea.Cmd {
			return act(func() (string, error) {
				r, err := decision.Desk{Service: s.waker.Waker(), Caller: s.waker.Caller()}.Answer(s.ctx, msg.ID, key == "y", decision.Grant{TTL: decision.DefaultTTL})
				return fmt.Sprintf("%s is %s%s", r.ID, r.State, told(r.Deliveries)), err
			})
		}
	}
	return nil
}

func told(outcomes []wake.Outcome) (summary string) {
	for _, o := range outcomes {
		if summary += "; " + o.Warning; o.Warning == "" {
			summary += "told " + o.To
		}
	}
	return summary
}

func (m *model) answer(key tea.KeyPressMsg) tea.Cmd {
	p := m.asking
	switch name := key.String(); {
	case name == "enter":
		m.asking = nil
		return p.submit(string(p.typed))
	case name == "esc" || p.yesNo:
		m.asking = nil
	case name == "backspace":
		p.typed = p.typed[:max(0, len(p.typed)-1)]
	case name == "ctrl+u":
		p.typed = nil
	default:
		p.typed = append(p.typed, []rune(key.Text)...)
	}
	return nil
}
