package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/parley/parley/internal/sys/config"
	"github.com/parley/parley/internal/sys/proc"
	"github.com/parley/parley/internal/text"
)

func checkGemini(ctx context.Context, home string, session Session) []Obstacle {
	return append(checkGeminiSettings(home, session), checkGeminiExtension(ctx, session)...)
}

// geminiSettingsFiles are in rising precedence.
func geminiSettingsFiles(home, dir string) []string {
	system := "/etc/gemini-cli/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/GeminiCli/settings.json"
	}
	system = cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), system)
	defaults := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_DEFAULTS_PATH"), filepath.Join(filepath.Dir(system), "system-defaults.json"))
	files := []string{defaults, filepath.Join(home, "settings.json")}
	if dir != config.Home() { // That would be the default account's.
		files = append(files, filepath.Join(dir, ".gemini", "settings.json"))
	}
	return append(files, system)
}

func checkGeminiSettings(home string, session Session) (found []Obstacle) {
	turnedOffIn := ""
	for _, file := range geminiSettingsFiles(home, session.Dir) {
		var settings struct {
			HooksConfig struct {
				Enabled  *bool
				Disabled []string
			}
		}
		if err := readSettings(file, &settings); err != nil {
			return []Obstacle{hooksUnknown(err)}
		}
		hooks := settings.HooksConfig
		if hooks.Enabled != nil {
			turnedOffIn = file
			if *hooks.Enabled {
				turnedOffIn = ""
			}
		}
		if slices.ContainsFunc(hooks.Disabled, func(command string) bool { return strings.Contains(command, " hook gemini ") }) {
			found = append(found, hooksOff("hooksConfig.disabled names one of parley's", "take it out of that list in "+file))
		}
	}
	if turnedOffIn != "" {
		found = append(found, hooksOff("hooksConfig.enabled turns them off", "remove hooksConfig.enabled from "+turnedOffIn))
	}
	return found
}

// checkGeminiExtension asks Gemini CLI, where an extension is on or off by directory.
func checkGeminiExtension(ctx context.Context, session Session) []Obstacle {
	chosen, _ := cutFlag(session.Args, []string{"--extensions", "-e"})
	if len(chosen) > 0 && !strings.Contains(strings.Join(session.Args, " "), "parley") {
		return []Obstacle{hooksOff("--extensions leaves out parley's extension", "add parley to it, in the harness's args in parley's settings")}
	}
	if _, err := exec.LookPath("gemini"); err != nil {
		return nil
	}
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "gemini", "extensions", "list", "--output-format", "json")
	cmd.Dir = session.Dir
	cmd.Env = session.Env
	cmd.Stdout = &output
	cmd.Stderr = &output // The list goes to either, among any warnings.
	if err := proc.Run(cmd); err != nil {
		return []Obstacle{hooksUnknown(fmt.Errorf("gemini extensions list: %w: %s", err, text.Line(output.String(), 300)))}
	}
	var extensions []struct {
		Name     string
		IsActive bool
	}
	if _, list, ok := strings.Cut("\n"+output.String(), "\n[\n"); ok {
		if err := json.NewDecoder(strings.NewReader("[" + list)).Decode(&extensions); err != nil {
			return []Obstacle{hooksUnknown(fmt.Errorf("gemini extensions list: %w", err))}
		}
	}
	for _, extension := range extensions {
		if extension.Name != "parley" {
			continue
		}
		if extension.IsActive {
			return nil
		}
		return []Obstacle{hooksOff("parley's extension is disabled in "+session.Dir, "gemini extensions enable parley, with --scope workspace if it is off only here")}
	}
	return []Obstacle{hooksOff("Gemini CLI does not load parley's extension", "see why with: gemini extensions list")}
}
