package e2e

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// cryptBox is a repository with the encrypted file secret, and the worktree of its unit w.
func cryptBox(t *testing.T) (main, worktree *rig.Box) {
	t.Helper()
	rig.Need(t, "git-crypt", "git-crypt")
	b := witnessBox(t)
	b.Write(".gitattributes", "secret* filter=git-crypt diff=git-crypt\n")
	b.Write("secret", "a word\n")
	b.Run("sh", "-c", "git-crypt init && git-crypt export-key ~/key && git add -A && git commit -qm secret")
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "w")
	return b, b.In(".parley/worktrees/w")
}

func TestUnlockingAWorktreeLeavesTheUsersKey(t *testing.T) {
	b, worktree := cryptBox(t)
	const key = ".git/git-crypt/keys/default"
	const copied = ".git/worktrees/w/git-crypt/keys/default"
	before := b.Read(key)
	b.Run("sh", "-c", "git init -q ~/other && cd ~/other && git-crypt init && git-crypt export-key ~/otherkey")
	worktree.Try("git-crypt", "unlock", b.Path("~/otherkey")) // It stores the key, and then fails to decrypt.
	if b.Read(copied) != b.Read("~/otherkey") {
		t.Fatal("git-crypt did not store the other key")
	}
	if b.Read(key) != before {
		t.Fatal("the user's key has changed")
	}
	rig.Contains(t, b.Run("ls", "-l", copied), "-rw-------")
}

func TestAWorktreeStaysEncryptedWhenTheMainCheckoutIsLocked(t *testing.T) {
	b, worktree := cryptBox(t)
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "untouched")
	b.Run("git-crypt", "lock")
	b.Run("touch", ".parley/worktrees/untouched/secret")
	b.Parley("unit", "close", "untouched").Want(t, "!trash") // Neither the plaintext nor the key is kept.

	worktree.Write("secret2", "a second word\n")
	worktree.Parley("commit", "-m", "m", "secret2")
	rig.Contains(t, b.Run("git", "cat-file", "blob", "parley/w:secret2"), "GITCRYPT")
	worktree.Write("secret", "another word\n")
	saved := b.Parley("unit", "close", "--force", "w").Text("saved")
	if settings := b.Run("git", "config", "--list"); strings.Contains(settings, "filter.git-crypt.clean") {
		t.Fatalf("the locked checkout has a filter:\n%s", settings)
	}
	rig.Contains(t, b.Run("git", "cat-file", "blob", saved+":secret"), "GITCRYPT")
	b.Run("git-crypt", "unlock", b.Path("~/key"))
	rig.Contains(t, b.Run("git", "cat-file", "--filters", saved+":secret"), "another word")
}

func TestPlaintextIsNeverSaved(t *testing.T) {
	const objects = "git cat-file --batch --batch-all-objects | grep -a ^plain | wc -l"
	for name, work := range map[string]string{
		"written with no key":         "git-crypt lock && echo plain >secret",
		"staged with no filter":       "git config --remove-section filter.git-crypt && echo plain >secret && git add secret",
		"with the attributes deleted": "git rm -q .gitattributes && echo plain >secret",
	} {
		t.Run(name, func(t *testing.T) {
			b, worktree := cryptBox(t)
			worktree.Run("sh", "-c", work)
			before := b.Run("sh", "-c", objects)
			closed := b.Parley("unit", "close", "--force", "w")
			if after := b.Run("sh", "-c", objects); after != before {
				t.Fatalf("git's objects held the plaintext %s times, and now hold it %s times", before, after)
			}
			if saved := b.Run("git", "log", "-p", "--all", "--text", "--no-textconv"); strings.Contains(saved, "plain") {
				t.Fatalf("a ref has the plaintext:\n%s", saved)
			}
			// The file is in the trash, unless the worktree's key could encrypt it for the ref.
			const recovery = `cat "$1/files/secret" || git cat-file --filters "$2:secret"`
			rig.Contains(t, b.Run("sh", "-c", recovery, "sh", closed.Text("trash"), closed.Text("saved")), "plain")
		})
	}
}

func TestLockingAWorktreeLeavesTheMainCheckoutEncrypting(t *testing.T) {
	b, worktree := cryptBox(t)
	worktree.Run("git-crypt", "lock")
	worktree.Exits(5, rig.Stderr("secret2 would be stored without"), "parley", "commit", "-m", "m", writeFile(worktree, "secret2"))
	plaintext := worktree.Run("git", "hash-object", "--no-filters", "secret2")
	b.Exits(128, rig.Stderr("could not get object info"), "git", "cat-file", "-t", plaintext)
	worktree.Run("rm", "secret2")
	b.Parley("commit", "-m", "m", writeFile(b, "secret"))
	rig.Contains(t, b.Run("git", "cat-file", "blob", "HEAD:secret"), "GITCRYPT")

	b.Exits(0, rig.Stderr("has been put back"), "parley", "unit", "close", "w")
	b.Write("secret", "a later word\n")
	b.Run("git", "commit", "-qam", "later")
	rig.Contains(t, b.Run("git", "cat-file", "blob", "HEAD:secret"), "GITCRYPT")
}

func TestALockedWorktreeClosesAfterTheFilterIsBack(t *testing.T) {
	b, worktree := cryptBox(t)
	b.Parley("unit", "spawn", "--harness", "bot", "--worktree", "--handle", "x")
	worktree.Run("git-crypt", "lock")
	b.Exits(0, rig.Stderr("has been put back"), "parley", "unit", "close", "x")
	worktree.Run("touch", "-d", "yesterday", "secret")
	b.Parley("unit", "close", "w")
	b.WantNoFile(worktree.Dir)
}
