package schemas

import (
	"sync"

	"github.com/inquest-hpc/inquest/schemas/internal/catalogue"
)

type (
	// Rule recognises one kind of fault, and says what to do about it.
	Rule = catalogue.Rule
	// Threshold is how many faults of one device, within what period, call for action.
	Threshold = catalogue.Threshold
)

// Catalogue is the fault rules in force. It is safe for concurrent use. A nil Catalogue holds
// the built-in rules.
type Catalogue struct{ site *catalogue.Catalogue }

// builtInRules is read at first use, so a command that needs no rule pays nothing.
var builtInRules = sync.OnceValue(func() *catalogue.Catalogue {
	rules, err := catalogue.Load()
	if err != nil {
		panic(err)
	}
	return rules
})

func (c *Catalogue) rules() *catalogue.Catalogue {
	if c == nil || c.site == nil {
		return builtInRules()
	}
	return c.site
}

// LoadCatalogue reads the built-in rules, then a site's files and folders, which may add, change
// and disable rules. The error names the file and line of every mistake.
func LoadCatalogue(sitePaths ...string) (*Catalogue, error) {
	if len(sitePaths) == 0 {
		return &Catalogue{}, nil
	}
	rules, err := catalogue.Load(sitePaths...)
	if err != nil {
		return nil, err
	}
	return &Catalogue{rules}, nil
}

// Rules returns every rule, disabled ones too, in the order in which they are tried.
func (c *Catalogue) Rules() []*Rule { return c.rules().Rules() }

// Rule finds a rule by the id that events carry.
func (c *Catalogue) Rule(id string) (*Rule, bool) { return c.rules().Rule(id) }

// Check runs a rule's own examples, and returns what is wrong or unwise, with files and lines.
func (c *Catalogue) Check(rule *Rule) (mistakes []error, warnings []string) {
	return c.rules().Check(rule)
}
