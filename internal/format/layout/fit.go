package layout

import (
	"slices"
	"strings"
)

// NoteRoom is enough for a line that says what was left out.
const NoteRoom = 90

// Part is Markdown that can be cut short. Its head and tail always stay, so no tag is left open.
type Part struct {
	Head   string
	Blocks []Block
	Tail   string
}

// Block is some Markdown, and the lines of a code block below it. With a summary, those are folded.
type Block struct{ Lead, Summary, Language, Lines string }

// frame returns what goes before and after the lines.
func (b Block) frame() (before, after string) {
	if b.Lines == "" {
		return b.Lead, ""
	}
	longest, run := 2, 0
	for i := range len(b.Lines) {
		if run++; b.Lines[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	before, after = "\n"+fence+b.Language+"\n", fence+"\n"
	if b.Summary != "" {
		before, after = OpenDetails(b.Summary)+before, after+CloseDetails
	}
	return b.Lead + before, after
}

func (b Block) length() int {
	before, after := b.frame()
	return len(before) + len(b.Lines) + len(after)
}

func (p Part) length() int {
	total := len(p.Head) + len(p.Tail)
	for _, b := range p.Blocks {
		total += b.length()
	}
	return total
}

// Length returns that of the whole parts.
func Length(parts []Part) int {
	total := 0
	for _, p := range parts {
		total += p.length()
	}
	return total
}

// Fit returns the text of as many of the first parts as can each have least
// bytes for their blocks. They share the rest of the room evenly.
func Fit(parts []Part, room, least int) []string {
	var floors, wants []int
	for _, p := range parts {
		whole := p.length()
		floor := min(whole, len(p.Head)+len(p.Tail)+NoteRoom+least)
		if floor > room {
			break
		}
		room -= floor
		floors, wants = append(floors, floor), append(wants, whole-floor)
	}
	share := 0
	for i, want := range slices.Sorted(slices.Values(wants)) {
		if share = room / (len(wants) - i); want > share {
			break
		}
		room -= want
	}
	texts := make([]string, len(floors))
	for i, floor := range floors {
		texts[i] = parts[i].text(floor + share)
	}
	return texts
}

// text returns the part, or else its start and a note of how much is missing.
func (p Part) text(room int) string {
	if p.length() > room {
		room -= NoteRoom
	}
	room -= len(p.Head) + len(p.Tail)
	var out strings.Builder
	out.WriteString(p.Head)
	missing := 0
	for _, b := range p.Blocks {
		if excess := b.length() - room; excess > 0 {
			kept := strings.LastIndexByte(b.Lines[:max(0, len(b.Lines)-excess)], '\n') + 1
			missing += max(1, strings.Count(b.Lines[kept:], "\n"))
			b.Lines = b.Lines[:kept]
		}
		if b.length() <= room {
			before, after := b.frame()
			out.WriteString(before + b.Lines + after)
			room -= b.length()
		}
		if missing > 0 {
			room = 0
		}
	}
	if missing > 0 {
		out.WriteString(NoRoomFor(Count(missing, "more line(s)")))
	}
	return out.String() + p.Tail
}

// NoRoomFor is the note that stands for what was cut.
func NoRoomFor(rest string) string {
	return "\n_No room for " + rest + ". Run it in a terminal to see all._\n"
}
