package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// installation is parley's set-up in one account of a harness.
type installation struct {
	harness.Harness
	receipt     receipt // with only its Account and Home, unless hasReceipt
	receiptFile string
	hasReceipt  bool
}

func receiptDir() string { return filepath.Join(config.DataDir(), "installed") }

// receiptFiles lists a harness's: NAME-ID.json, and NAME.json from a release that kept
// only one.
func receiptFiles(h harness.Harness) (files []string, err error) {
	entries, err := os.ReadDir(receiptDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		id, isJSON := strings.CutSuffix(entry.Name(), ".json")
		name, _, _ := strings.Cut(id, "-")
		if isJSON && name == h.Name {
			files = append(files, filepath.Join(receiptDir(), entry.Name()))
		}
	}
	return files, err
}

// installations gives that of the account which the environment chooses, set up or not,
// and those of the other accounts that were set up.
func installations(h harness.Harness) (current installation, others []installation, err error) {
	account := h.CurrentAccount()
	home := h.Home(account)
	current = installation{
		Harness:     h,
		receipt:     receipt{Account: account, Home: home},
		receiptFile: filepath.Join(receiptDir(), h.InstallationID(account)+".json"),
	}
	files, err := receiptFiles(h)
	if err != nil {
		return current, nil, err
	}
	for _, file := range files {
		found, err := readInstallation(h, file)
		switch {
		case err != nil:
			return current, nil, err
		case found.receipt.Home == home:
			current = found
			current.receipt.Account = account
		case !current.hasReceipt && found.isReachable() && sameFile(found.receipt.Home, home):
			current = found // under the name that its receipt uses
		default:
			others = append(others, found)
		}
	}
	return current, others, nil
}

func readInstallation(h harness.Harness, file string) (installation, error) {
	found := installation{Harness: h, receiptFile: file, hasReceipt: true}
	data, err := os.ReadFile(file)
	if err != nil {
		return found, err
	}
	if err := json.Unmarshal(data, &found.receipt); err != nil {
		return found, fmt.Errorf("%s: %w", file, err)
	}
	if found.receipt.Home == "" {
		found.receipt.Account, found.receipt.Home = accountOfSkills(h, found.receipt.Files)
	}
	return found, nil
}

// accountOfSkills works out the account of a receipt that names none, from where its
// skills went.
func accountOfSkills(h harness.Harness, files []harness.File) (account harness.Account, home string) {
	i := slices.IndexFunc(files, func(f harness.File) bool { return filepath.Base(f.Path) == "SKILL.md" })
	if i < 0 {
		return nil, h.Home(nil)
	}
	skills := filepath.Dir(filepath.Dir(files[i].Path))
	candidates := []harness.Account{nil}
	for _, variable := range h.AccountVariables {
		for dir := skills; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, harness.Account{variable: dir})
		}
	}
	for _, candidate := range candidates {
		if h.Setup(harness.Site{Account: candidate}).Skills == skills {
			return candidate, h.Home(candidate)
		}
	}
	return nil, filepath.Dir(skills)
}

// isReachable reports whether its account still leads to its directory. It does not
// after HOME or XDG_CONFIG_HOME has changed.
func (in installation) isReachable() bool { return in.Home(in.receipt.Account) == in.receipt.Home }

// command is the shell command that runs parley for this account.
func (in installation) command(args ...string) string {
	current := in.CurrentAccount()
	var unset, set []string
	for _, variable := range in.AccountVariables {
		if value := in.receipt.Account[variable]; value != "" {
			set = append(set, variable+"="+text.Command([]string{value}))
		} else if current[variable] != "" {
			unset = append(unset, "-u", variable)
		}
	}
	if len(unset) > 0 {
		unset = slices.Insert(unset, 0, "env")
	}
	return strings.Join(slices.Concat(unset, set, []string{"parley"}, args), " ")
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
