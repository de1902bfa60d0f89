package spar

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sys/config"
)

// expectedOutcome states the rules for ending a spar again, from the whole history.
func expectedOutcome(history []Verdict, rounds int) Outcome {
	last := history[len(history)-1]
	failedTwice := last == Unreachable && len(history) > 1 && history[len(history)-2] == Unreachable
	answers := slices.DeleteFunc(slices.Clone(history), func(v Verdict) bool { return v == Unreachable })
	switch {
	case last == Cede || last == Agreed:
		return Converged
	case last == Escalate:
		return HeldDisagreement
	case failedTwice:
		return PartnerUnreachable
	case len(history) < rounds:
		return ""
	case len(answers) == 0:
		return PartnerUnreachable
	case answers[len(answers)-1] == Hold:
		return HeldDisagreement
	}
	return RoundCap
}

// Every sequence of verdicts is tried, at every cap, with the state carried by a ticket.
func TestTheLoop(t *testing.T) {
	var explore func(current loop, earlier []Verdict)
	explore = func(current loop, earlier []Verdict) {
		for _, v := range []Verdict{Cede, Hold, NextRound, Escalate, Agreed, Unreachable} {
			history := append(slices.Clone(earlier), v)
			next := current
			next.Round++
			outcome := next.endRound(v)
			if want := expectedOutcome(history, current.Rounds); outcome != want {
				t.Fatalf("cap %d, %v: the outcome is %q; want %q", current.Rounds, history, outcome, want)
			}
			if outcome != "" {
				continue
			}
			carried, err := parseTicket(state{loop: next}.ticket())
			if err != nil {
				t.Fatalf("cap %d, %v: %v", current.Rounds, history, err)
			}
			explore(carried.loop, history)
		}
	}
	for rounds := 1; rounds <= MaxRounds; rounds++ {
		explore(loop{Rounds: rounds}, nil)
	}
}

func readGoFiles(t *testing.T, dir string) []string {
	t.Helper()
	var files []string
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		content, err := os.ReadFile(path)
		files = append(files, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// copyAsAModel quotes lines with other indentation or line endings, a listing's numbers or a diff's marks.
func copyAsAModel(lines []string, firstNumber, style int) string {
	var copied []string
	for i, line := range lines {
		styles := []string{
			"    " + line,
			strings.TrimSpace(line) + "\r",
			fmt.Sprintf("%6d\t%s", firstNumber+i, line),
			fmt.Sprintf("%d→%s", firstNumber+i, line),
			"+" + line,
		}
		copied = append(copied, styles[style%len(styles)])
	}
	return strings.Join(copied, "\n")
}

func TestQuotesFromThisRepository(t *testing.T) {
	files := readGoFiles(t, "..")
	random := rand.New(rand.NewPCG(1, 2))
	wordPattern := regexp.MustCompile(`[A-Za-z]{4,}`)
	for tried := 0; tried < 500; {
		content := files[random.IntN(len(files))]
		lines := strings.Split(content, "\n")
		start := random.IntN(len(lines))
		end := min(len(lines), start+1+random.IntN(5))
		quote := strings.Join(lines[start:end], "\n")
		words := wordPattern.FindAllStringIndex(quote, -1)
		if len(words) < 3 {
			continue
		}
		tried++
		cited := fmt.Sprintf("%d-%d", start+1, end)

		copied := Citation{Lines: cited, Quote: copyAsAModel(lines[start:end], start+1, tried)}
		if checked := copied.against(content); checked.Check != Matches {
			t.Fatalf("a true quote is %s", checked)
		}
		misplaced := Citation{Lines: "99999", Quote: quote}
		if checked := misplaced.against(content); checked.Check != Moved {
			t.Fatalf("a true quote at other lines is %s", checked)
		}

		bounds := words[1+random.IntN(len(words)-2)]
		word := quote[bounds[0]:bounds[1]]
		changes := []string{"not " + word, word[:len(word)-1], word + "2", "zebra"}
		altered := Citation{Lines: cited, Quote: quote[:bounds[0]] + changes[random.IntN(len(changes))] + quote[bounds[1]:]}
		if checked := altered.against(content); checked.ChecksOut() {
			t.Fatalf("an altered quote is %s", checked)
		}
	}
}

func TestDefaultPartner(t *testing.T) {
	for _, test := range []struct {
		host     string
		partners []string
		want     string
	}{
		{"claude", []string{"gemini", "codex"}, "codex"},
		{"claude", []string{"gemini"}, "gemini"},
		{"codex", []string{"gemini", "claude-code"}, "claude"},
		{"gemini", []string{"gemini", "claude"}, "claude"},
		{"gemini", []string{"gemini"}, ""},
	} {
		var settings config.Config
		settings.Spar.Partners = test.partners
		if got := defaultPartner(settings, test.host); got != test.want {
			t.Errorf("%s with %v: got %q; want %q", test.host, test.partners, got, test.want)
		}
	}
}

func TestAPersonChoosesTheNextStep(t *testing.T) {
	for answer, want := range map[string]NextStep{"": StepEscalate, "what?": StepEscalate, "c": StepContinue, "pause": StepPause} {
		ask := func(string) (string, error) { return answer, nil }
		if got := askForNextStep(ask, Report{NextStep: StepEscalate}); got != want {
			t.Errorf("%q: got %s; want %s", answer, got, want)
		}
	}
}

func TestAQuoteIsNotPartOfAWord(t *testing.T) {
	for _, quote := range []string{"maxRetries = 10", "Retries = 100", "404: maxRetries = 100"} {
		if c := (Citation{Lines: "1", Quote: quote}).against("maxRetries = 100\n"); c.Check != Mismatch {
			t.Error(c)
		}
	}
}

func TestAnAnswerOfAnotherShapeIsProse(t *testing.T) {
	for _, answer := range []string{`{"objections":[{"claim":"c","citations":["f.go:1"]}]}`, `Given {a: 1}, I have two "objections".`} {
		if objections, err := parseAnswer(answer); err != nil || len(objections) != 1 || !objections[0].Prose {
			t.Errorf("%s: %v, %v", answer, objections, err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{
		`{"objections":[]}`, "```json\n{\"objections\": [ ]}\n```", `{"objections":null}`, `{}`, `[]`,
		`{"objections":[{"claim":"x"}],"objections":[]}`,
		`{"objections":[],"error":"could not read"}`,
		`Fine. {"objections":[{"claim":"c","citations":[{"path":"p","lines":3,"quote":"q","check":"matches"}]}]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		objections, err := parseAnswer(answer)
		bare := strings.Trim(withoutSpaces(answer), "`json")
		agrees := err == nil && len(objections) == 0
		if agrees && bare != `{"objections":[]}` {
			t.Fatal("it counts as agreement")
		}
		for line := range strings.Lines(Describe(objections)) {
			if !regexp.MustCompile(`^(Objection \d+:|\| |  \[\] |  \(no)`).MatchString(line) || strings.ContainsRune(line, '\x1b') {
				t.Fatalf("the partner wrote the line %q", line)
			}
		}
	})
}

func FuzzCitation(f *testing.F) {
	f.Add("a.go:1-2:1: one two three\n2: four", "one two three\r\nfour\n")
	f.Add("C:x:99999999999999999999:q:r", "")
	f.Fuzz(func(t *testing.T, given, content string) {
		c, err := ParseCitation(given)
		if err != nil || !c.against(content).ChecksOut() {
			return
		}
		for _, word := range regexp.MustCompile(`[A-KM-Za-z]+`).FindAllString(c.Quote, -1) {
			if !strings.Contains(content, word) {
				t.Fatalf("%q is not in the file", word)
			}
		}
	})
}

func FuzzTicket(f *testing.F) {
	f.Add(state{Options: Options{Topic: "t"}, loop: loop{Round: 1, Rounds: 3}}.ticket())
	f.Add(state{loop: loop{Round: 1, Rounds: 99}}.ticket())
	f.Fuzz(func(t *testing.T, ticket string) {
		if s, err := parseTicket(ticket); err == nil && (s.Round < 1 || s.Rounds > MaxRounds || s.Dir != "") {
			t.Fatalf("it was read as %+v", s)
		}
	})
}

func TestCuttingACommandsOutputExposesNoKey(t *testing.T) {
	key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat("Ab1/", 16)+"\n", 50) + "-----END PRIVATE KEY-----\n"
	evidence := Citation{Command: "make test", Quote: "handshake failed", output: key + "handshake failed"}
	if shown := evidence.excerpt(); strings.Contains(shown, "Ab1") || !strings.Contains(shown, evidence.Quote) {
		t.Error(shown)
	}
}
