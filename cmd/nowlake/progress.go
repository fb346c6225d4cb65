package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

const (
	// A load gets a bar after barAfter, or in a log a line every lineEvery.
	barAfter  = 500 * time.Millisecond
	lineEvery = 30 * time.Second
)

// progress shows how far each long load has come.
type progress struct {
	out   io.Writer
	mu    sync.Mutex
	bars  *mpb.Progress
	loads map[string]*load
}

type load struct {
	began, shown time.Time
	// first is the rows already read when it was first heard of.
	first int
	bar   *mpb.Bar
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, loads: map[string]*load{}}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *progress) update(table string, read, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.loads[table]
	if l == nil || read < l.first {
		l = &load{began: time.Now(), shown: time.Now(), first: read}
		p.loads[table] = l
	}
	switch {
	case l.bar != nil:
		l.bar.SetCurrent(int64(read))
	case read >= total:
		delete(p.loads, table)
	case isTerminal(p.out) && time.Since(l.began) >= barAfter:
		if p.bars == nil {
			p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(30))
		}
		l.bar = p.bars.AddBar(int64(total), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Name(table, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Any(func(s decor.Statistics) string { return l.describe(int(s.Current), total) })))
		l.bar.SetCurrent(int64(read))
	case time.Since(l.shown) >= lineEvery:
		l.shown = time.Now()
		fmt.Fprintf(p.out, "%s: %s\n", table, l.describe(read, total))
	}
}

func (l *load) describe(read, total int) string {
	rate := max(1, float64(read-l.first)/time.Since(l.began).Seconds())
	left := time.Duration(float64(max(0, total-read))/rate) * time.Second
	return fmt.Sprintf("%s of %s rows, %s a second, %s left", humanize.Comma(int64(read)), humanize.Comma(int64(total)), humanize.Comma(int64(rate)), left)
}

// close takes the bars off the screen, so that a result can be printed.
func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.loads {
		if l.bar != nil {
			l.bar.Abort(true)
		}
	}
	if clear(p.loads); p.bars != nil {
		p.bars.Wait()
		p.bars = nil
	}
}
