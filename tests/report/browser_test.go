// Package report tests `nowlake report`: its queries, the command, and the page in a real browser.
package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"nowlake/connector/commands/report"
)

// browser is one tab of a headless Chromium. It opens only files that a test has written.
type browser struct {
	t   testing.TB
	ctx context.Context

	mu sync.Mutex
	// incidents are console messages, exceptions, and requests for anything but the page.
	incidents []string
}

// findBrowser looks for the same programs as scripts/tools.sh.
func findBrowser(t testing.TB) string {
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("needs Chromium or Chrome on PATH")
	return ""
}

// newBrowser fails the test at its end if there has been any incident.
func newBrowser(t testing.TB) *browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findBrowser(t)), chromedp.UserDataDir(t.TempDir()), chromedp.StartTimeout(2 * time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	b := &browser{t: t}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, stopProgram := chromedp.NewExecAllocator(ctx, options...)
	b.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(b.listen))
	t.Cleanup(func() {
		assert.Empty(t, b.takeIncidents())
		assert.NoError(t, chromedp.Cancel(b.ctx))
		stopProgram()
		stopWaiting()
	})
	b.do(chromedp.EmulateViewport(1200, 900))
	return b
}

func (b *browser) listen(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		if event.Request.URL != event.DocumentURL {
			b.incidents = append(b.incidents, "request: "+event.Request.URL)
		}
	case *log.EventEntryAdded:
		b.incidents = append(b.incidents, "log: "+event.Entry.Text)
	case *runtime.EventConsoleAPICalled:
		b.incidents = append(b.incidents, "console: "+event.Args[0].Description)
	case *runtime.EventExceptionThrown:
		b.incidents = append(b.incidents, "exception: "+event.ExceptionDetails.Exception.Description)
	}
}

func (b *browser) takeIncidents() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	incidents := b.incidents
	b.incidents = nil
	return incidents
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, format string, values ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, values...), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return result
}

func write(t testing.TB, r *report.Report) string {
	file, err := os.Create(filepath.Join(t.TempDir(), "report.html"))
	require.NoError(t, err)
	require.NoError(t, r.HTML(file))
	require.NoError(t, file.Close())
	return file.Name()
}

// open returns once every list has been drawn.
func (b *browser) open(file string) {
	b.t.Helper()
	b.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: file}).String()), chromedp.WaitReady(chromedp.CSS("body.ready")))
	b.awaitPaint()
}

func (b *browser) awaitPaint() {
	evaluate[bool](b, `new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))`)
}

// texts gives what the visible elements say.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility()).map((e) => e.innerText.replace(/\s+/g, " ").trim())`, selector)
}

// press gives an element the focus and presses Enter, as someone without a mouse would.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(kb.Enter))
}

// search types over what is in the search box.
func (b *browser) search(text string) {
	b.t.Helper()
	evaluate[bool](b, `document.getElementById("search").select(), true`)
	b.do(chromedp.SendKeys(chromedp.CSS("#search"), kb.Backspace+text))
}
