package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/rig"
)

// testHost gives a box a network, a name and a boot of its own, joined to this one
// at 10.9.N.1.
func testHost(t *testing.T, name string, n, port int) *rig.Box {
	b := rig.NewBox(t)
	b.Write("boot", name+"\n")
	keeper := b.Command(t.Context(), "unshare", "--net", "--uts", "--mount", "sh", "-c",
		"hostname "+name+" && mount --bind boot /proc/sys/kernel/random/boot_id && echo up > up && exec sleep 600")
	rig.Must(t, keeper.Start())
	t.Cleanup(func() { _ = keeper.Wait() }) // It was killed.
	rig.Eventually(t, name+" is up", func() bool { return b.Read("up") != "" })
	pid := strconv.Itoa(keeper.Process.Pid)
	link := fmt.Sprint("v", n)
	b.Run("ip", "link", "add", link, "type", "veth", "peer", "name", "eth0", "netns", pid)
	b.Run("ip", "addr", "add", fmt.Sprintf("10.9.%d.1/24", n), "dev", link)
	b.Run("ip", "link", "set", link, "up")
	b.Prefix = []string{"nsenter", "--net", "--uts", "--mount", "--target", pid, "env", "-C", b.Dir}
	b.Run("sh", "-ec", fmt.Sprintf("ip addr add 10.9.%d.2/24 dev eth0; ip link set eth0 up", n))
	return b.At(fmt.Sprintf("postgres://parley@10.9.%d.1:%d/hub1?sslmode=disable", n, port))
}

func ownPostgres(t *testing.T, addresses string) (*rig.Postgres, string) {
	rig.Need(t, "initdb", "postgresql")
	server, err := rig.StartPostgres(addresses)
	rig.Must(t, err)
	t.Cleanup(func() { _ = server.Crash() })
	url, err := server.NewDatabase()
	rig.Must(t, err)
	return server, url
}

func TestMailFromOneMachineWakesAnAgentOnAnother(t *testing.T) {
	needNamespaces(t)
	rig.Need(t, "ip", "iproute2")
	rig.Need(t, "tmux", "tmux")
	db, _ := ownPostgres(t, "0.0.0.0")
	laptop := testHost(t, "laptop", 1, db.Port)
	server := testHost(t, "server", 2, db.Port)
	laptop.Write("~/.config/parley/config.toml", `notify = ["sh", "-c", "echo $0 >> ~/notified"]`+standIns)
	server.Write("~/.config/parley/config.toml", standIns)
	laptop.Parley("init", "--owner", "me")
	// Each is pane %0 of its own machine.
	laptop.Parley("unit", "spawn", "--harness", "bot", "--handle", "near")
	server.Parley("unit", "spawn", "--harness", "bot", "--handle", "far")

	sent := server.Parley("mail", "send", "--to", "near", "--body", "b").Want(t, "deliveries.0.rung=false", "deliveries.0.status=deferred")
	rig.Contains(t, sent.Text("deliveries.0.warning"), "another machine")
	rig.Eventually(t, "the laptop wakes its own unit", func() bool { return strings.Contains(laptop.Read("~/bot.log"), "new mail") })
	if strings.Contains(server.Read("~/bot.log"), "new mail") {
		t.Fatal("the wrong machine's pane was woken")
	}
	server.Exits(6, rig.Stderr("no pane that can be closed from here"), "parley", "unit", "close", "near")
	server.Run("parley", "run", "--handle", "nightly", "--", "parley", "report", "--subject", "All is well.", "--body", "b")
	rig.Eventually(t, "the owner is notified", func() bool { return laptop.Read("~/notified") == "m2 from nightly: All is well.\n" })
}

func TestClonesOnTwoMachinesAreOneRepository(t *testing.T) {
	_, url := ownPostgres(t, "127.0.0.1")
	laptop := rig.NewBox(t).At(url).Repo()
	laptop.Run("git", "commit", "--quiet", "--amend", "-m", "the laptop's own root commit")
	server := rig.NewBox(t).At(url)
	server.Run("git", "clone", "--quiet", laptop.Dir, ".")
	stranger := rig.NewBox(t).At(url).Repo()
	laptop.Parley("unit", "register", "--handle", "near")
	stranger.Parley("unit", "register", "--handle", "other")
	server.Parley("mail", "send", "--to", "@all", "--body", "b").Want(t, "deliveries.0.to=near", "!deliveries.1")
}

func TestARemoteHubIsNeverReachedInPlainTextUnasked(t *testing.T) {
	needNamespaces(t)
	rig.Need(t, "ip", "iproute2")
	rig.Need(t, "openssl", "openssl")
	db, _ := ownPostgres(t, "0.0.0.0")
	url := fmt.Sprintf("postgres://parley@10.9.3.1:%d/hub1", db.Port)
	b := testHost(t, "remote", 3, db.Port).At(url)
	b.Exits(6, rig.Stderr("over verified TLS", "sslmode=disable"), "parley", "status")

	b.Run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=hub",
		"-addext", "subjectAltName=IP:10.9.3.1", "-keyout", "key", "-out", "certificate")
	rig.Must(t, db.OfferTLS(b.Read("certificate"), b.Read("key")))
	b.Exits(6, rig.Stderr("over verified TLS", "unknown authority", "sslrootcert"), "parley", "status")
	b.At(url + "?sslrootcert=" + b.Path("certificate")).Parley("status")
}

func TestADatabaseCrashLosesAndDoublesNothing(t *testing.T) {
	const senders = 6
	const each = 25
	db, url := ownPostgres(t, "127.0.0.1")
	b := rig.NewBox(t).At(url)
	b.Parley("unit", "register", "--handle", "w")
	b.Parley("unit", "register", "--handle", "waiter")
	var load sync.WaitGroup
	var awaited rig.Result
	load.Go(func() { awaited = b.As("waiter").Try("parley", "mail", "await", "--timeout", "2m") })
	var confirmed, failed atomic.Int64
	for sender := range senders {
		load.Go(func() {
			for i := 0; i < each; {
				key := fmt.Sprint(sender, "-", i)
				switch r := b.Try("parley", "mail", "send", "--to", "w", "--key", key, "--body", key); r.Code {
				case 0:
					confirmed.Add(1)
					i++
				case 6: // The database is down, so the send is tried again.
					failed.Add(1)
				default:
					t.Error(r)
					return
				}
			}
		})
	}
	for crash := int64(1); crash <= 2; crash++ {
		rig.Eventually(t, "there is load", func() bool { return confirmed.Load() > crash*40 || t.Failed() })
		rig.Must(t, db.Crash())
		rig.Must(t, db.Start())
	}
	b.Parley("mail", "send", "--to", "waiter", "--body", "after the storm")
	load.Wait()
	rig.Contains(t, awaited.Stdout, "after the storm")
	bodies := map[string]bool{}
	inbox := b.As("w").Parley("mail", "inbox", "--limit", "1000").Want(t, fmt.Sprint("total=", senders*each))
	for _, m := range inbox.List("messages") {
		bodies[m.Text("body")] = true
	}
	if len(bodies) != senders*each || failed.Load() == 0 {
		t.Fatalf("%d different messages, after %d failures", len(bodies), failed.Load())
	}
	b.Parley("hub", "check")
}

func TestACommitInDoubtSaysSo(t *testing.T) {
	b := rig.NewBox(t).On("postgres")
	b.Parley("unit", "register", "--handle", "w")
	address := b.Hub[strings.Index(b.Hub, "@")+1 : strings.LastIndex(b.Hub, "/")]
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	defer proxy.Close()
	go hangUpAtCommit(proxy, address)
	send := []string{"parley", "mail", "send", "--to", "w", "--key", "k", "--body", "b"}
	throughProxy := b.At(strings.Replace(b.Hub, address, proxy.Addr().String(), 1))
	throughProxy.Exits(6, rig.Stderr("may or may not be stored", "--key"), send...)
	rig.Contains(t, b.Run(send...), "already sent as m1")
}

// hangUpAtCommit relays one client to the server at address. It passes a commit on, but
// cuts the client off before the answer. After any error the client's own failure shows.
func hangUpAtCommit(proxy net.Listener, address string) {
	client, err := proxy.Accept()
	if err != nil {
		return
	}
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() { _, _ = io.Copy(client, server) }() // It ends when the client is cut off.
	chunk := make([]byte, 1<<16)
	for {
		n, err := client.Read(chunk)
		if err != nil {
			return
		}
		if bytes.Contains(chunk[:n], []byte("COMMIT\x00")) {
			client.Close()
		}
		if _, err := server.Write(chunk[:n]); err != nil {
			return
		}
	}
}
