package setup

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/harness"
	"github.com/parley/parley/internal/text"
)

// installation is parley's set-up in one account of a harness.
type installation struct {
	harness.Harness
	receipt     receipt // unless hasReceipt, only its Account and Home are known
	receiptFile string
	hasReceipt  bool
}

// installations returns the installation of the account that the environment chooses,
// whether or not it was set up, and those of the other accounts that were.
func installations(h harness.Harness) (current installation, others []installation, err error) {
	all, err := readInstallations(h)
	if err != nil {
		return installation{}, nil, err
	}
	account := h.CurrentAccount()
	home := h.Home(account)
	current = installation{
		Harness:     h,
		receipt:     receipt{Account: account, Home: home},
		receiptFile: filepath.Join(receiptDir(), h.InstallationID(account)+".json"),
	}
	for _, in := range all {
		isAlias := in.isReachable() && sameFile(in.receipt.Home, home)
		switch {
		case in.receipt.Home == home:
			current = in
			current.receipt.Account = account
		case isAlias && !current.hasReceipt:
			current = in // The directory keeps the name that its receipt uses.
		default:
			others = append(others, in)
		}
	}
	return current, others, nil
}

// readInstallations returns an installation for each of a harness's receipts.
func readInstallations(h harness.Harness) ([]installation, error) {
	files, err := receiptFiles(h)
	if err != nil {
		return nil, err
	}
	var all []installation
	for _, path := range files {
		content, err := readIfPresent(path)
		if err != nil {
			return nil, err
		}
		if content == nil { // Another run has just removed the receipt.
			continue
		}
		in := installation{Harness: h, receiptFile: path, hasReceipt: true}
		if err := json.Unmarshal(content, &in.receipt); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if in.receipt.Home == "" {
			in.receipt.Account, in.receipt.Home = inferAccount(h, in.receipt.Files)
		}
		all = append(all, in)
	}
	return all, nil
}

// inferAccount works out the account of a receipt that names none, from where the skills went.
func inferAccount(h harness.Harness, files []harness.File) (account harness.Account, home string) {
	skill := slices.IndexFunc(files, isSkill)
	if skill < 0 {
		return nil, h.Home(nil)
	}
	skillsDir := filepath.Dir(filepath.Dir(files[skill].Path))
	candidates := []harness.Account{nil}
	for _, variable := range h.AccountVariables {
		for dir := skillsDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			candidates = append(candidates, harness.Account{variable: dir})
		}
	}
	for _, candidate := range candidates {
		if h.Setup(harness.SetupOptions{Account: candidate}).Skills == skillsDir {
			return candidate, h.Home(candidate)
		}
	}
	return nil, filepath.Dir(skillsDir)
}

// isReachable reports whether the receipt's account still leads to the receipt's
// directory. It does not after HOME or XDG_CONFIG_HOME has changed.
func (in installation) isReachable() bool { return in.Home(in.receipt.Account) == in.receipt.Home }

// command is the shell command that runs parley for this installation's account.
func (in installation) command(args ...string) string {
	current := in.CurrentAccount()
	var unset, set []string
	for _, variable := range in.AccountVariables {
		if value := in.receipt.Account[variable]; value != "" {
			set = append(set, variable+"="+text.Shell(value))
		} else if current[variable] != "" {
			unset = append(unset, "-u", variable)
		}
	}
	if len(unset) > 0 {
		unset = slices.Insert(unset, 0, "env")
	}
	return strings.Join(slices.Concat(unset, set, []string{"parley"}, args), " ")
}
