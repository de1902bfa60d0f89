package top

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/parley/parley/internal/app"
)

// reactionTime is how long a person takes to notice a change. A key that comes sooner after the
// selection has changed by itself was meant for what was there before.
const reactionTime = 400 * time.Millisecond

// typingPause is longer than the pause between two keys of a sentence.
const typingPause = time.Second

const typingIsIgnored = "Typing is ignored until you pause, or press esc."

// overlay takes the place of the list and the preview, and gets every key.
type overlay interface {
	arrange(m *model, area size)
	draw(t *theme, area size) []string
	keys() []key.Binding
	press(m *model, k tea.KeyPressMsg) tea.Cmd
}

type model struct {
	backend   backend
	theme     *theme
	now       func() time.Time
	harnesses []string
	// home is where an agent is spawned when no repository is selected.
	home string
	size size

	loader loader
	// snapshot is nil until a load has succeeded.
	snapshot *app.Snapshot
	// loadErr is set while the hub cannot be read. The snapshot is then stale, and is hidden.
	loadErr  error
	arrivals arrivals

	current viewID
	lists   [viewCount]list
	// selectionChangedAt is when something that the person had not seen last came under the cursor.
	selectionChangedAt time.Time
	// lastStrayKey is when a key was last typed for a form that is not open.
	lastStrayKey time.Time
	preview      preview
	isZoomed     bool
	// diffOf is the id of the entry whose diff was asked for.
	diffOf string

	overlay overlay
	// drafts are the forms that were left, or whose action failed, by their ids.
	drafts map[string]*form
	jobs   jobs
	// notice is shown until the next key.
	notice string
	// presses counts the keys, so that a late answer to one of them can be dropped.
	presses int
	// drawn is the screen.
	drawn string
}

func newModel(b backend, p palette, now func() time.Time) *model {
	return &model{backend: b, theme: newTheme(p), now: now, drafts: map[string]*form{}}
}

func (m *model) list() *list { return &m.lists[m.current] }

// Init starts the polling, and asks which palette suits the terminal.
func (m *model) Init() tea.Cmd {
	return tea.Batch(after(loadPause, pollMsg{}), tea.RequestBackgroundColor)
}

// Update draws the screen again, unless the message is one that leaves it as it is.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	isUnseen := m.isUnseen(msg)
	effect := m.handle(msg)
	if isUnseen {
		return m, effect
	}
	fetch := m.arrange()
	m.drawn = strings.Join(m.screen(), "\n")
	return m, tea.Batch(effect, fetch)
}

// isUnseen is true of most of an idle dashboard's messages.
func (m *model) isUnseen(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case changedMsg, pollMsg, pauseOverMsg, observedMsg, refetchMsg:
		return true
	case detailMsg:
		return msg.detail == m.preview.detail
	}
	return false
}

func (m *model) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.WindowSizeMsg:
		m.size = size{width: msg.Width, height: msg.Height}
	case tea.BackgroundColorMsg:
		m.suitBackground(msg)
	case changedMsg:
		return m.loadSoon()
	case pollMsg:
		return m.poll()
	case loadedMsg:
		return m.apply(msg)
	case pauseOverMsg:
		return m.endPause(msg)
	case observedMsg:
		m.loader.isObserving = false
	case detailMsg:
		return m.preview.receive(msg)
	case refetchMsg:
		if msg.serial == m.preview.serial {
			return m.fetch()
		}
	case preparedMsg:
		m.offer(msg)
	case progressMsg:
		msg.job.progress = append(msg.job.progress, msg.line)
	case finishedMsg:
		return m.finish(msg)
	}
	return nil
}

func (m *model) suitBackground(background tea.BackgroundColorMsg) {
	switch {
	case m.theme.palette == noColour:
	case background.IsDark():
		m.theme = newTheme(darkPalette)
	default:
		m.theme = newTheme(lightPalette)
	}
}

func (m *model) paste(content string) {
	if f, isTyping := m.overlay.(*form); isTyping {
		f.insert(content)
		return
	}
	m.notice = "The pasted text was ignored: nothing here takes text."
}

func (m *model) press(k tea.KeyPressMsg) tea.Cmd {
	if m.dropStray(k) {
		return nil
	}
	m.notice = ""
	m.presses++
	isBlind := m.loadErr != nil || m.size.isTiny()
	switch {
	case k.String() == "ctrl+c":
		return tea.Quit
	case k.String() == "ctrl+z": // Stopped in the middle of a write, it would hold up every agent.
		m.notice = "top cannot be suspended, since agents may be waiting on it. q quits."
		return nil
	case m.overlay != nil && (!m.size.isTiny() || key.Matches(k, keys.back)):
		return m.overlay.press(m, k)
	case m.overlay != nil:
		return nil
	case key.Matches(k, keys.quit) && (!m.isZoomed || isBlind):
		return tea.Quit
	case key.Matches(k, keys.results):
		m.jobs.markRead()
		m.overlay = &reader{write: resultsDocument}
		return nil
	case isBlind: // Nothing is on the screen to act on.
		return nil
	case m.navigate(k):
		return nil
	}
	return m.command(k)
}

// ignoreTyping keeps the rest of a sentence from being taken for keys.
func (m *model) ignoreTyping() {
	m.lastStrayKey = m.now()
	m.notice += "\n" + typingIsIgnored
}

// dropStray reports whether a key is part of a sentence that is being ignored. Esc ends the sentence.
func (m *model) dropStray(k tea.KeyPressMsg) bool {
	if k.Code == tea.KeyEscape {
		m.lastStrayKey = time.Time{}
	}
	if m.now().Sub(m.lastStrayKey) >= typingPause {
		return false
	}
	isTyping := k.Text != "" || k.Code == tea.KeyBackspace || key.Matches(k, keys.enter, keys.newline)
	if isTyping {
		m.lastStrayKey = m.now()
		m.notice = cmp.Or(m.notice, typingIsIgnored) // An arrow key clears it.
	}
	return isTyping
}

// navigate reports whether the key was one that only moves or scrolls.
func (m *model) navigate(k tea.KeyPressMsg) bool {
	if m.isZoomed {
		return m.preview.press(k)
	}
	l := m.list()
	if rows := rowsScrolled(k, m.preview.height); rows != 0 {
		m.preview.scroll(rows)
		return true
	}
	rows := rowsMoved(k, l.height, len(l.entries))
	if rows != 0 {
		l.move(rows)
	}
	return rows != 0
}

func (m *model) command(k tea.KeyPressMsg) tea.Cmd {
	number, _ := strconv.Atoi(k.String()) // It is zero for any key but a digit.
	switch {
	case number >= 1 && number <= int(viewCount):
		return m.show(viewID(number - 1))
	case key.Matches(k, keys.nextView):
		return m.show((m.current + 1) % viewCount)
	case key.Matches(k, keys.previousView):
		return m.show((m.current + viewCount - 1) % viewCount)
	case key.Matches(k, keys.back, keys.quit):
		return m.goBack()
	case key.Matches(k, keys.help):
		m.overlay = &reader{write: helpDocument}
	case key.Matches(k, keys.zoom):
		m.isZoomed = !m.isZoomed && m.list().selected().id != ""
	case key.Matches(k, keys.search):
		m.askForSearch()
	case key.Matches(k, keys.spawn):
		m.askToSpawn(m.list().selected())
	default:
		return m.act(k)
	}
	return nil
}

func (m *model) show(id viewID) tea.Cmd {
	m.current = id
	m.isZoomed = false
	m.diffOf = ""
	m.fillList()
	if id == needsView && len(m.arrivals.unseen) > 0 {
		m.list().move(-len(m.list().entries))
		m.selectionChangedAt = m.now()
	}
	if id == agentsView {
		return tea.Batch(m.loadNow(), m.observe())
	}
	return m.loadNow()
}

func (m *model) goBack() tea.Cmd {
	switch {
	case m.isZoomed:
		m.isZoomed = false
	case m.diffOf != "":
		m.diffOf = ""
	case m.list().filter != "":
		return m.search(m.current, "")
	default:
		m.jobs.markRead()
	}
	return nil
}

func (m *model) askForSearch() {
	where := m.current
	if where == needsView {
		where = mailView
	}
	m.overlay = &form{
		title:  "Search " + where.view().title,
		verb:   "search",
		fields: []*field{{isOneLine: true}},
		submit: func(f *form) tea.Cmd { return m.search(where, f.value(0)) },
	}
}

func (m *model) search(where viewID, words string) tea.Cmd {
	m.lists[where] = list{filter: words}
	return m.show(where)
}
