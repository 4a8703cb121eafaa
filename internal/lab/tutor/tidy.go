package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/internal/lab"
)

// maxSize keeps the tutorials, whose outputs change with every refresh, from swelling the repository.
const maxSize = 300_000

// document is a notebook. Fields are in the alphabetical order in which Jupyter saves them.
type document struct {
	Cells    []cell         `json:"cells"`
	Metadata map[string]any `json:"metadata"`
	Major    int            `json:"nbformat"`
	Minor    int            `json:"nbformat_minor"`
}

type cell struct {
	Type     string   `json:"cell_type"`
	Count    *int     `json:"execution_count,omitzero"`
	ID       string   `json:"id"`
	Metadata struct{} `json:"metadata"`
	Outputs  []output `json:"outputs,omitzero"`
	Source   lines    `json:"source"`
}

type output struct {
	Data     map[string]lines `json:"data,omitzero"`
	Metadata *struct{}        `json:"metadata,omitzero"`
	Name     string           `json:"name,omitzero"`
	Type     string           `json:"output_type"`
	Text     lines            `json:"text,omitzero"`
}

// lines is text, which a notebook holds as one string or as a list of them.
type lines []string

func (l *lines) UnmarshalJSON(content []byte) error {
	var whole string
	if json.Unmarshal(content, &whole) == nil {
		*l = lines{whole}
		return nil
	}
	return json.Unmarshal(content, (*[]string)(l))
}

func (l lines) String() string { return strings.Join(l, "") }

// An embedded page is a megabyte that Jupyter would not run in a notebook from elsewhere. Its
// fallback stays.
var embeddedPage = regexp.MustCompile(`(?s)<style>[^<]*</style><iframe [^<]*</iframe>`)

// tidy readies an executed notebook for the repository: no times of execution, no embedded pages,
// and none of the given paths.
func tidy(executed []byte, privatePaths ...string) ([]byte, error) {
	var doc document
	if err := json.Unmarshal(executed, &doc); err != nil {
		return nil, err
	}
	doc.Metadata["kernelspec"] = map[string]string{"display_name": "Go (Coppice)", "language": "go", "name": lab.KernelName}
	for i, c := range doc.Cells {
		for at, out := range c.Outputs {
			if page, ok := out.Data["text/html"]; ok {
				out.Data["text/html"] = lines{embeddedPage.ReplaceAllString(page.String(), "")}
			}
			for _, path := range privatePaths {
				if strings.Contains(fmt.Sprint(out.Text, out.Data), path+"/") {
					return nil, fmt.Errorf("output %d of cell %d names the folder %s", at+1, i+1, path)
				}
			}
		}
		doc.Cells[i].Outputs = slices.DeleteFunc(c.Outputs, func(out output) bool {
			return out.Data != nil && out.Data["text/html"].String()+out.Data["text/plain"].String() == ""
		})
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(doc); err != nil {
		return nil, err
	}
	if encoded.Len() > maxSize {
		return nil, fmt.Errorf("with its outputs it has %d bytes, and a tutorial may have %d", encoded.Len(), maxSize)
	}
	return encoded.Bytes(), nil
}
