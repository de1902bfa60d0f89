package top

import (
	"fmt"
	"slices"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/fault"
	"github.com/parley/parley/internal/text"
)

const (
	// drawTime is how long a row has to be in view to count as shown. Keys that were typed ahead
	// come faster, and so does a page that is replaced before it is drawn.
	drawTime = 60 * time.Millisecond
	// repeatTime is longer than the pause before a held key first repeats, which is 660 ms in X11.
	repeatTime = 700 * time.Millisecond
)

// confirmation is an overlay whose Enter acts only once every row of its document has been on the screen.
type confirmation struct {
	pager
	text document
	verb string
	// confirm holds the ids that were read, and nothing of the list.
	confirm func() tea.Cmd

	// inViewSince is, for each row that is in view, when it came into view.
	inViewSince map[int]time.Time
	wasShown    []bool
	lastEnter   time.Time
}

// preparedMsg brings a confirmation whose text had to be loaded.
type preparedMsg struct {
	// press is the number of the key that asked for it.
	press        int
	identity     string
	confirmation *confirmation
	err          error
}

// prepare loads a confirmation about an entry.
func (m *model) prepare(e entry, load func() (*confirmation, error)) tea.Cmd {
	m.notice = "Loading…"
	press := m.presses
	return func() tea.Msg {
		c, err := load()
		return preparedMsg{press: press, identity: e.identity(), confirmation: c, err: err}
	}
}

// offer drops a confirmation if the person, or the list, has moved on since it was asked for.
func (m *model) offer(msg preparedMsg) {
	if msg.press != m.presses {
		return
	}
	m.notice = ""
	switch {
	case msg.err != nil:
		m.notice = describeError(msg.err)
	case m.loadErr != nil || m.list().selected().identity() != msg.identity:
		m.notice = "Nothing was done: what it was about has changed."
	default:
		m.overlay = msg.confirmation
	}
}

func describeError(err error) string {
	failure := fault.From(err)
	if failure.Hint == "" {
		return failure.Message
	}
	return failure.Message + "\nhint: " + failure.Hint
}

func (m *model) withdrawConfirmation(why string) {
	if _, isOpen := m.overlay.(*confirmation); isOpen {
		m.overlay = nil
		m.notice = "Nothing was done: " + why + "."
	}
}

func (c *confirmation) arrange(m *model, area size) {
	now := m.now()
	c.credit(now)
	if inside := area.inside(); inside.width != c.columns { // The rows are others now.
		wasAllShown := len(c.wasShown) > 0 && c.firstUnshown() < 0
		c.offset = 0
		c.show(c.text, inside)
		c.wasShown = slices.Repeat([]bool{wasAllShown}, len(c.rows))
		c.inViewSince = nil
	}
	c.show(c.text, area.inside())
	inView := map[int]time.Time{}
	for i := c.offset; i < c.end(); i++ {
		inView[i] = now
		if since, was := c.inViewSince[i]; was {
			inView[i] = since
		}
	}
	c.inViewSince = inView
}

// credit marks the rows that have been in view for long enough.
func (c *confirmation) credit(now time.Time) {
	for i, since := range c.inViewSince {
		c.wasShown[i] = c.wasShown[i] || now.Sub(since) >= drawTime
	}
}

func (c *confirmation) firstUnshown() int { return slices.Index(c.wasShown, false) }

// remaining counts the rows that have not been shown, and are not in view.
func (c *confirmation) remaining() int {
	count := 0
	for i, wasShown := range c.wasShown {
		if !wasShown && (i < c.offset || i >= c.end()) {
			count++
		}
	}
	return count
}

func (c *confirmation) press(m *model, k tea.KeyPressMsg) tea.Cmd {
	if c.pager.press(k) {
		return nil
	}
	if !key.Matches(k, keys.enter) {
		m.overlay = nil
		if !key.Matches(k, keys.back, keys.quit) { // It may be the e of "yes".
			m.notice = "Cancelled: only enter confirms."
			m.ignoreTyping()
		}
		return nil
	}
	now := m.now()
	c.credit(now)
	isHeldDown := now.Sub(c.lastEnter) < repeatTime
	c.lastEnter = now
	switch {
	case c.text.isCut():
		m.notice = "This is too long to show whole, so it cannot be confirmed here."
	case c.remaining() > 0:
		c.scroll(c.firstUnshown() - c.offset)
	case c.firstUnshown() >= 0 || isHeldDown:
		m.notice = "Read it, and then press enter again."
	default:
		m.overlay = nil
		return c.confirm()
	}
	return nil
}

func (c *confirmation) draw(t *theme, area size) []string {
	box := c.panel(t, urgent)
	if remaining := c.remaining(); remaining > 0 {
		box.position = fmt.Sprintf("%s still to read", text.Count(remaining, "line"))
	}
	return box.draw(t, area)
}

func (c *confirmation) keys() []key.Binding {
	if c.remaining() > 0 {
		return []key.Binding{hint("enter", "read on"), hint("↑↓", "scroll"), hint("esc", "cancel")}
	}
	return []key.Binding{hint("enter", c.verb), hint("esc", "cancel")}
}
