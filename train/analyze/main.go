// Command analyze gives the training scripts the product's own text analysis and features.
//
// It reads one JSON value a line from standard input, and is not part of the product.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"

	"github.com/skillroute/skillroute/internal/search/intent"
)

func main() {
	var files weightFiles
	flag.StringVar(&files.Subject, "subject", "", "read the subject network from `FILE`")
	flag.StringVar(&files.PromptIntents, "prompt-intents", "", "read the prompt classifier from `FILE`")
	flag.StringVar(&files.SkillIntents, "skill-intents", "", "read the skill classifier from `FILE`")
	flag.Parse()
	weights, err := files.loadWeights()
	if err != nil {
		log.Fatal(err)
	}
	out := bufio.NewWriter(os.Stdout)
	in := json.NewDecoder(bufio.NewReader(os.Stdin))
	switch flag.Arg(0) {
	case "terms":
		err = writeTerms(in, out)
	case "parts":
		err = writeParsedSkills(in, out)
	case "intent-names":
		err = json.NewEncoder(out).Encode(intent.Names)
	case "prompt-features":
		err = writePromptFeatures(weights, in, out)
	case "skill-features":
		err = writeSkillFeatures(weights, in, out)
	case "subject-features":
		err = writeSubjectFeatures(weights, in, out)
	case "turn-features":
		err = writeTurnFeatures(weights, in, out)
	default:
		err = errors.New("usage: analyze [FLAGS] terms | parts | intent-names | {prompt,skill,subject,turn}-features")
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		log.Fatal(err)
	}
}

// decodeEach decodes values until the input ends.
func decodeEach[T any](in *json.Decoder, handle func(T) error) error {
	for {
		var value T
		if err := in.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := handle(value); err != nil {
			return err
		}
	}
}
