package docgen

import (
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Page is a page of the manual, as the tests that check it need it.
type Page struct {
	// Name is its path from the module's root.
	Name string
	// Prose is its text without the code blocks.
	Prose  string
	Blocks []Block
}

// Block is a fenced code block, without the indentation of its fence.
type Block struct{ Language, Text string }

var fileComment = regexp.MustCompile(`^# (\S+\.\w+)\n`)

// File returns the name in a YAML block's first line, such as "# app/loom.yaml", or "".
func (b Block) File() string {
	if match := fileComment.FindStringSubmatch(b.Text); match != nil && b.Language == "yaml" {
		return match[1]
	}
	return ""
}

// ReadManual reads README.md and every page under docs, from the module's root.
func ReadManual(root string) (pages []Page, err error) {
	files := os.DirFS(root)
	names, err := doublestar.Glob(files, "docs/**/*.md")
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{"README.md"}, names...) {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		pages = append(pages, parsePage(name, strings.ReplaceAll(string(text), "\r\n", "\n")))
	}
	return pages, nil
}

func parsePage(name, text string) Page {
	page := Page{Name: name}
	var open *Block
	var indent string
	for line := range strings.Lines(text) {
		before, language, hasFence := strings.Cut(line, "```")
		isFence := hasFence && strings.TrimSpace(before) == ""
		switch {
		case isFence && open == nil:
			open, indent = &Block{Language: strings.TrimSpace(language)}, before
		case isFence:
			page.Blocks, open = append(page.Blocks, *open), nil
		case open != nil:
			open.Text += strings.TrimPrefix(line, indent)
		default:
			page.Prose += line
		}
	}
	return page
}
