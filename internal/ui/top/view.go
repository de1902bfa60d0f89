package top

import "github.com/parley/parley/internal/app"

// viewID is a view's place among the tabs.
type viewID int

const (
	needsView viewID = iota
	agentsView
	tasksView
	mailView
	activityView
	viewCount
)

// view is one of the dashboard's lists.
type view struct {
	title string
	// listing is what has to be loaded for it.
	listing app.Listing
	entries func(scene) []entry
	// badge is the count beside its title.
	badge func(*app.Snapshot) span
	// preview describes an entry, with as much of its detail as has been loaded.
	preview func(entry, detail) document
	// empty stands in for an empty list.
	empty func(*app.Snapshot) document
}

func (id viewID) view() view {
	switch id {
	case agentsView:
		return view{title: "Agents", entries: agentEntries, badge: agentsBadge, preview: previewAgent, empty: noAgents}
	case tasksView:
		return view{title: "Tasks", listing: app.TaskListing, entries: taskEntries, badge: noBadge, preview: previewTask, empty: noTasks}
	case mailView:
		return view{title: "Mail", listing: app.MailListing, entries: mailEntries, badge: mailBadge, preview: previewMail, empty: noMail}
	case activityView:
		return view{title: "Activity", listing: app.EventListing, entries: eventEntries, badge: noBadge, preview: previewEvent, empty: noEvents}
	}
	return view{title: "Needs you", entries: needEntries, badge: needsBadge, preview: previewNeed, empty: noNeeds}
}

func noBadge(*app.Snapshot) span { return span{} }

func emptyNote(headline, advice string) document {
	var d document
	d.say(strong, headline)
	d.gap()
	d.say(muted, advice)
	return d
}
