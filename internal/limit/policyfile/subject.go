package policyfile

import (
	"errors"
	"fmt"
	"net/textproto"
	"strings"

	"github.com/cellserver/cellserver/internal/subject"
)

var errSubjectForm = errors.New("expected address, or header and a name, such as header X-Api-Key")

// subjectHeader reads the text after subject:. The header is empty for the client's address.
func subjectHeader(text string) (string, error) {
	words := strings.Fields(text)
	switch {
	case len(words) == 1 && strings.EqualFold(words[0], "address"):
		return "", nil
	case len(words) != 2 || !strings.EqualFold(words[0], "header"):
		return "", errSubjectForm
	case !subject.IsHeaderName(words[1]):
		return "", fmt.Errorf("%.70q is not a header's name, which has up to 64 letters, digits and marks such as -", words[1])
	}
	return textproto.CanonicalMIMEHeaderKey(words[1]), nil
}
