#!/bin/sh
# Looks once at a branch's CI, and mails a failure to the worker that has the branch.
# After three fixes that fail, it tells the owner. See docs/ci-watch.md.
#
#     parley run --handle JOB -- ci-watch.sh BRANCH STATUS-COMMAND [ARGUMENT...]
#
# The status command gets the branch in CI_BRANCH. Its first line is "passed COMMIT",
# "failed COMMIT" or "pending [COMMIT]", and any others are the log.
#
# All the state is in the last ci-watch.tick event, which is written last. So a run that
# is killed is done again, and keys and checks keep it from saying anything twice.
set -eu
max_fixes=3

if [ $# -lt 2 ] || [ -z "${PARLEY_UNIT:-}" ] || ! git check-ref-format "refs/heads/$1"; then
	echo 'usage: parley run --handle JOB -- ci-watch.sh BRANCH STATUS-COMMAND [ARGUMENT...]' >&2
	exit 2
fi
branch=$1
shift
# git allows no backslash or control character in a name, so only quotes need escaping.
ref=$(printf '%s' "$branch" | sed 's/"/\\"/g')
watch=ci-$(printf '%s %s' "$PARLEY_UNIT" "$branch" | git hash-object --stdin | cut -c 1-12)

# last_event TYPE prints this watch's latest event of a type, if it has one.
last_event() { parley event list --type "ci-watch.$1" --task "$watch" --limit 1 --format json; }

# field JSON NAME prints a field that holds only plain words.
field() { printf '%s\n' "$1" | sed -n "s/.*\"$2\":\"\([a-z0-9 -]*\)\".*/\1/p"; }

# record TYPE STATE writes an event about $commit.
record() {
	parley event append --type "ci-watch.$1" --task "$watch" \
		--data "{\"ref\":\"$ref\",\"commit\":\"$commit\",\"state\":\"$2\",\"failures\":\"$failures\"}" >/dev/null
}

# record_once TYPE STATE does so unless the last event of that type says the same.
record_once() {
	last=$(last_event "$1")
	[ "$(field "$last" commit) $(field "$last" state)" = "$commit $2" ] || record "$1" "$2"
}

# send KEY SUBJECT TEXT COMMAND... mails the text and the end of the log, which parley masks.
# Exit 4 means that an earlier run has used the key, with another log or for another reader.
send() {
	key=$watch-$1
	subject=$2
	text=$3
	shift 3
	body=$(printf 'Branch: %s\nCommit: %s\n%s' "$branch" "$commit" "$text")
	printf '%s\n' "$output" | LC_ALL=C sed 1d |
		parley "$@" --thread "$watch" --key "$key" --subject "$subject" --body "$body" --log-file - || [ $? -eq 4 ]
}

report_failure() {
	# shellcheck disable=SC2086 # One word for each commit.
	set -- $failures
	failed_fixes=$(($# - 1))
	advice='Fix it, commit and push.'
	if [ $failed_fixes -eq $max_fixes ]; then
		send "$commit-owner" "CI still fails after $max_fixes fixes" 'It needs you.' report
		record_once stopped gave-up
	fi
	[ $failed_fixes -lt $max_fixes ] || advice="$max_fixes fixes have failed, and the owner has been told. Push no more until you hear."

	units=$(parley unit who --repo . --branch="$branch" --format json)
	worker=$(printf '%s\n' "$units" | sed -n '/"kind":"session"/s/^{"units":\[{"id":"\(u:[0-9]*\)".*/\1/p')
	if [ -n "$worker" ]; then
		send "$commit" 'CI failed on your branch' "$advice" mail send --to "$worker"
	elif [ $failed_fixes -ne $max_fixes ]; then
		send "$commit" 'CI failed on a branch with no live worker' 'Nobody has been asked to fix it.' report
	fi
}

tick=$(last_event tick)
commit=$(field "$tick" commit)
# The commits that have failed since the last pass, newest first.
failures=$(field "$tick" failures)

answer=
if output=$(CI_BRANCH=$branch "$@"); then
	answer=$(printf '%s\n' "$output" |
		LC_ALL=C sed -n -E '1s/^(pending|(pending|passed|failed) ([0-9a-f]{40}|[0-9a-f]{64}))$/&/p')
fi
case $answer in
'')
	record tick unknown
	echo 'ci-watch: the status command failed, or its first line is not "passed|failed|pending COMMIT"' >&2
	exit 1
	;;
pending) ;;
*) commit=${answer#* } ;;
esac
state=${answer%% *}

case " $failures " in
*" $commit "*) is_new=false ;;
*) is_new=true ;;
esac
started=$(last_event started)
if [ -z "$started" ]; then
	record started "$state"
fi
if [ -n "$failures" ] && $is_new; then
	record_once fix-pushed pushed
fi
if [ "$state" = passed ]; then
	failures=
	record_once stopped passed
elif [ "$state" = failed ] && $is_new; then
	failures=$(printf '%s' "$commit${failures:+ $failures}" | cut -d ' ' -f 1-50)
	report_failure
fi
record tick "$state"
