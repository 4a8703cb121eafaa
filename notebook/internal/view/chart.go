package view

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"regexp"

	"github.com/coppice-ml/coppice/viz"
)

// Chart shows a chart that follows the notebook's theme, or the reason why it cannot be drawn.
func Chart(chart *viz.Chart) View {
	return View{func() string {
		light, err := chart.SVG()
		if err != nil {
			return Notice(Warn, err.Error()).HTML()
		}
		dark, _ := chart.Dark().SVG()
		width, _ := chart.Size()
		return Image("image/svg+xml", withDarkColors(light, dark), width, chart.Alt()).HTML()
	}, chart.Alt}
}

// Image shows an encoded picture at a width in CSS pixels, or narrower if the page is.
func Image(mime string, content []byte, width int, alt string) View {
	return fixed(picture(mime, content, width, alt, "max-width:100%;height:auto;margin:4px 0;vertical-align:top"), alt)
}

func picture(mime string, content []byte, width int, alt, style string) string {
	return fmt.Sprintf(`<img src="data:%s;base64,%s" alt="%s" width="%d" decoding="sync" style="%s">`,
		mime, base64.StdEncoding.EncodeToString(content), html.EscapeString(alt), width, style)
}

var paint = regexp.MustCompile(`^ (fill|stroke)="(#[0-9a-f]{6})"`)

// withDarkColors gives the light picture a style sheet that repaints it as the dark one where the
// page around it is dark. Two pictures that differ in more than their colours stay light.
func withDarkColors(light, dark []byte) []byte {
	if len(light) != len(dark) {
		return light
	}
	repainted := map[string]string{}
	var rules []byte
	for at := 0; ; at++ {
		next := bytes.Index(light[at:], []byte(`="#`))
		if next < 0 {
			break
		}
		at += next
		start := max(bytes.LastIndexByte(light[:at], ' '), 0)
		from, to := paint.FindSubmatch(light[start:]), paint.FindSubmatch(dark[start:])
		if from == nil || to == nil {
			continue
		}
		if earlier, seen := repainted[string(from[0])]; !seen {
			repainted[string(from[0])] = string(to[0])
			rules = fmt.Appendf(rules, `[%s="%s"]{%[1]s:%[3]s}`, from[1], from[2], to[2])
		} else if earlier != string(to[0]) {
			return light
		}
	}
	end := bytes.LastIndex(light, []byte("</svg>"))
	return fmt.Appendf(light[:end:end], "<style>@media (prefers-color-scheme:dark){%s}</style></svg>", rules)
}
