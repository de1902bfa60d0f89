package hub

import (
	"slices"
	"sync"
)

// anyChange is the topic of every commit. The other topics are the ids of mailboxes.
const anyChange = "all"

// subscribers passes one source of signals on to many channels in this process.
type subscribers struct {
	mu     sync.Mutex
	topics map[chan struct{}]string
}

func (s *subscribers) add(topic string) chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.topics == nil {
		s.topics = map[chan struct{}]string{}
	}
	signals := make(chan struct{}, 1)
	s.topics[signals] = topic
	return signals
}

func (s *subscribers) remove(signals chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.topics, signals)
}

// signal signals the subscribers of these topics.
func (s *subscribers) signal(topics ...string) {
	s.signalIf(func(topic string) bool { return slices.Contains(topics, topic) })
}

func (s *subscribers) signalAll() {
	s.signalIf(func(string) bool { return true })
}

func (s *subscribers) signalIf(matches func(topic string) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for signals, topic := range s.topics {
		if !matches(topic) {
			continue
		}
		select {
		case signals <- struct{}{}:
		default: // The subscriber has yet to take the previous signal.
		}
	}
}
