#!/bin/sh
# A short tour of parley on a throwaway hub. It needs parley, git and script(1) on the
# PATH, and tmux for its last part. It needs no account: every participant is a shell
# script.
set -eu

# Nothing of the caller's own comes along: no hub, no settings, no tmux, no agent.
if [ -z "${DEMO:-}" ]; then
	home=$(mktemp -d)
	trap 'rm -rf "$home"' EXIT
	env -i DEMO=1 HOME="$home" TMUX_TMPDIR="$home" PATH="$PATH" LANG=C.UTF-8 TERM=xterm sh "$0" </dev/null
	exit
fi
mkdir -p ~/app ~/.config/parley
cd ~/app

say() { printf '\n# %s\n' "$*"; }
show() { printf '$ %s\n' "$1"; eval "$1" 2>&1; }
# "You" need a terminal with no agent or tmux above it, whoever started the tour. So each of
# your commands gets a terminal of its own, and begins only once its parent has gone.
mkfifo ~/begin ~/status
you() {
	printf 'you$ %s\n' "$1"
	(at_terminal "exec >&3 2>&1 3>&-; $1" &)
	echo >~/begin
	return "$(cat ~/status)"
}
at_terminal() {
	read -r _ <~/begin
	status=0
	case $(uname) in
	Linux) script -qec "$1" /dev/null ;;
	*) script -q /dev/null sh -c "$1" ;;
	esac 3>&1 >/dev/null || status=$?
	echo "$status" >~/status
}

cat >~/nightly <<'END'
#!/bin/sh
if answer=$(parley mail await --thread disk --timeout 0s --ack 2>/dev/null); then
	case $answer in *Yes*) echo 'nightly: pruning, as agreed' ;; esac
else
	parley report --thread disk --subject 'Disk at 91%' --body 'The build cache is 40 GB.' --ask 'May I prune it?'
fi
END
cat >~/worker <<'END'
#!/bin/sh
while printf 'worker> ' && read -r _; do
	mail=$(parley mail await --timeout 0s --ack) || continue
	case $mail in
	*'Your brief'*)
		echo 'for attempt in 1 2 3; do fetch && break; done' >retry.sh
		parley commit -m 'Bound the retries' --postcondition 'run:sh -n retry.sh' retry.sh >~/worker.log
		parley report --action deploy --target staging --body 'The retries are bounded.' ;;
	*Approved*) parley report --body "$(parley decision use d1 --action deploy --target staging)" ;;
	esac
done
END
cat >~/partner <<'END'
#!/bin/sh
if grep -q 'verdict was hold'; then echo '{"objections":[]}'; else
	echo '{"objections":[{"claim":"It retries for ever.","citations":[{"path":"retry.sh","lines":"1","quote":"while true; do fetch"}]}]}'
fi
END
cat >~/coder <<'END'
#!/bin/sh
brief=$(cat)
case $PARLEY_TASK:$brief in
fetch:*) echo 'fetch() { cat source; }' >fetch.sh; echo fetch >commands ;;
store:*conflict*) git merge -q main >/dev/null || printf 'fetch\nstore\n' >commands ;;
store:*) sleep 1; echo 'store() { cat >copy; }' >store.sh; echo store >commands ;;
usage:*'earlier worker'*) echo 'usage() { cat commands; }' >usage.sh ;;
usage:*) echo 'usage() { cat commands' >usage.sh ;;
sync:*'earlier worker'*) echo 'fetch | store' >>sync.sh ;;
sync:*) echo '. ./fetch.sh; . ./store.sh' >sync.sh; touch ~/halfway; sleep 60 ;;
readme:*) echo 'Run sync.sh.' >README ;;
esac
echo 'All done, and everything passes.'
END
cat >~/plan.md <<'END'
## fetch: Read the source
after: none

## store: Write the copy
after: none

## usage: List the commands
after: none
check: sh -n usage.sh

## sync: Join them up
after: fetch, store, usage

## readme: Say how to run it
END
chmod +x ~/nightly ~/worker ~/partner ~/coder
cat >~/.config/parley/config.toml <<END
[harness.worker]
interactive = ["$HOME/worker"]
ready = '^worker> $'
[harness.partner]
headless = ["$HOME/partner"]
[harness.coder]
headless = ["$HOME/coder"]
END

git config --global user.name Demo
git config --global user.email demo@example.org
git init -q -b main
mkdir .parley
printf '[land]\nchecks = ["git diff --check HEAD~"]\n' >.parley/config.toml
git add .
git commit -q -m 'Begin'

say 'Everyone here is a script: the workers, the job, the partner, and "you".'
you 'parley unit register --standing --handle maintainer'
say 'A plan goes to main. Two tasks conflict, and one worker says that it is done when its check fails.'
you 'parley task import ~/plan.md | tail -n 2'
echo '$ parley task run --headless --harness coder &'
parley task run --headless --harness coder &
conductor=$!
until [ -e ~/halfway ]; do
	kill -0 $conductor
	sleep 0.1
done
say 'The conductor is killed in the middle of a task. The same command carries on.'
show "kill -9 $conductor"
wait $conductor 2>/dev/null || true
show 'parley task run --headless --harness coder'
show 'git log --oneline --first-parent; git branch'

say 'A nightly job asks its owner a question, and exits.'
show 'parley run --handle nightly -- ~/nightly'
say 'You read it, answer it and ack it.'
you 'parley mail inbox'
you 'parley mail read m1'
you "parley mail reply m1 --ack --body 'Yes, prune it.'"
say 'The next run carries on from the answer.'
show 'parley run --handle nightly -- ~/nightly'

if ! command -v tmux >/dev/null; then
	say 'The rest needs tmux.'
	exit
fi
trap 'tmux kill-server 2>/dev/null || true' EXIT

say 'A worker gets a pane and a worktree, commits behind a gate, and asks for approval.'
you "parley unit spawn --harness worker --handle fixer --worktree --brief 'Bound the retries.'"
you 'parley mail await'
show 'cat ~/worker.log'
you 'parley unit wait fixer'
say 'You approve. The worker is woken, with proof, and spends the approval once.'
you 'parley decision approve m4'
you 'parley mail await --ack'

say "A partner attacks the branch. Its quote is checked, and so is the answer's."
show 'parley spar --with partner --diff=main...parley/fixer | tee ~/round'
ticket=$(sed -n 's/^ticket: //p' ~/round)
export ticket
show "parley spar verdict hold --ticket \$ticket --reason 'It stops after three.' --cite 'retry.sh:1:for attempt in 1 2 3'"

say 'The branch lands if the checks pass on the merge, and its worker is then closed.'
you 'parley land fixer'
