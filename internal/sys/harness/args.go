package harness

import (
	"slices"
	"strings"
)

// cutFlag takes a flag with a value out of args, however it is spelled: -s X, -sX,
// --sandbox X or --sandbox=X. It returns the flag's values, and the other arguments.
func cutFlag(args []string, names ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case slices.Contains(names, arg) && i+1 < len(args): // -s X
			i++
			values = append(values, args[i])
		case hasValue && slices.Contains(names, name): // --sandbox=X
			values = append(values, value)
		case len(arg) > 2 && slices.Contains(names, arg[:2]): // -sX
			values = append(values, arg[2:])
		default:
			rest = append(rest, arg)
		}
	}
	return values, rest
}

// flagValues returns the values that args give to a flag with any of these names.
func flagValues(args []string, names ...string) []string {
	values, _ := cutFlag(args, names...)
	return values
}

// listFlagValues is flagValues for a flag that takes every argument up to the next flag.
func listFlagValues(args []string, names ...string) []string {
	var values []string
	var flag string
	for _, arg := range args {
		value := arg
		if strings.HasPrefix(arg, "-") {
			flag, value, _ = strings.Cut(arg, "=")
		}
		if slices.Contains(names, flag) && value != "" {
			values = append(values, value)
		}
	}
	return values
}

// optionalFlag returns a flag with its value, or nothing if the value is empty. A flag that
// ends in "=" is joined to its value.
func optionalFlag(flag, value string) []string {
	switch {
	case value == "":
		return nil
	case strings.HasSuffix(flag, "="):
		return []string{flag + value}
	}
	return []string{flag, value}
}

// IsName reports whether s is safe as the value of a harness's flag.
func IsName(s string) bool {
	const alphanumerics = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if s == "" {
		return false
	}
	startsSafely := strings.Contains(alphanumerics, s[:1])
	hasOnlySafeCharacters := strings.Trim(s, alphanumerics+"-_.:/@[]+") == ""
	return startsSafely && hasOnlySafeCharacters
}
