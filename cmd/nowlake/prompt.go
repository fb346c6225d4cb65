package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"nowlake/connector/support/render"
)

var errCancelled = errors.New("cancelled; nothing was written")

// prompts asks questions on a terminal. After the first fault every answer is the default.
type prompts struct {
	terminal *term.Terminal
	err      error
}

// withPrompts keeps the terminal raw from the first question to the last, so that not even a secret typed ahead is echoed.
func (a *app) withPrompts(ctx context.Context, questions func(*prompts)) error {
	input := int(a.stdin.(*os.File).Fd()) // the caller has seen that it is a terminal
	before, err := term.MakeRaw(input)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(input, before) }() // nothing more could be done
	p := &prompts{terminal: term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{a.stdin, a.stderr}, "")}
	if width, height, err := term.GetSize(input); err == nil && width > 0 {
		p.err = p.terminal.SetSize(width, height)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		questions(p)
	}()
	select {
	case <-done:
		if p.err == nil {
			return nil
		}
	case <-ctx.Done():
	}
	fmt.Fprint(a.stderr, "\r\n")
	return errCancelled
}

// ask repeats a question until clean accepts the answer. An empty one keeps what is in answer.
func (p *prompts) ask(question string, answer *string, clean func(string) (string, error)) {
	if *answer != "" {
		question += " [" + render.Line(*answer) + "]"
	}
	p.terminal.SetPrompt(question + ": ")
	for p.err == nil {
		var line string
		if line, p.err = p.terminal.ReadLine(); p.err != nil {
			return
		}
		cleaned, err := clean(cmp.Or(strings.TrimSpace(line), *answer))
		if err == nil {
			*answer = cleaned
			return
		}
		p.say("  " + err.Error())
	}
}

func anyText(text string) (string, error) { return text, nil }

// oneOf accepts any of some words.
func oneOf(allowed ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		word := choice{allowed: allowed}
		err := word.Set(text)
		return word.value, err
	}
}

func (p *prompts) confirm(question string, usual bool) bool {
	answer := map[bool]string{true: "yes", false: "no"}[usual]
	p.ask(question, &answer, oneOf("yes", "y", "no", "n"))
	return p.err == nil && answer[0] == 'y'
}

// secret asks without showing the answer.
func (p *prompts) secret(question string) (answer string) {
	if p.err == nil {
		answer, p.err = p.terminal.ReadPassword(question + ": ")
	}
	return answer
}

func (p *prompts) say(text string) { fmt.Fprintln(p.terminal, render.Line(text)) }
