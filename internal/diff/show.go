package diff

import "slices"

// Showable lists what a report hides unless the user asks to see it.
var Showable = []string{"repeats", "crds", "ignore-differences", "copies", "hidden"}

// Show applies those of the user's choices from [Showable] that change a comparison.
func (o *Options) Show(choices []string) {
	o.ShowIgnored = slices.Contains(choices, "ignore-differences")
	o.ShowCopies = slices.Contains(choices, "copies")
	o.ShowHidden = slices.Contains(choices, "hidden")
}

// Folding says what the formats for people show in full.
type Folding struct {
	ShowRepeats bool
	ShowCRDs    bool
}

// FoldingFor applies those of the user's choices from [Showable] that change only the format.
func FoldingFor(choices []string) Folding {
	return Folding{
		ShowRepeats: slices.Contains(choices, "repeats"),
		ShowCRDs:    slices.Contains(choices, "crds"),
	}
}
