package hook

import (
	"encoding/json"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ingot/ingot/internal/template/pyjson"
)

// parseYAML reads a config. Only its top-level keys keep their order, which is
// the order that containers start in.
func parseYAML(text string) (config pyjson.Value, err error) {
	var document yaml.Node
	var plain any
	if err = yaml.Unmarshal([]byte(text), &document); err == nil && len(document.Content) > 0 {
		err = document.Decode(&plain)
	}
	var asJSON []byte
	if err == nil {
		asJSON, err = json.Marshal(plain)
	}
	if err != nil {
		return config, fmt.Errorf("the config is neither JSON nor YAML with text keys: %w", err)
	}
	if config, err = pyjson.Parse(asJSON); config.Kind() != pyjson.Object {
		return config, err
	}
	var order []pyjson.Member
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		if _, kept := config.Find(pair[0].Value); kept {
			order = append(order, pyjson.Member{Key: pair[0].Value})
		}
	}
	return pyjson.Update(pyjson.NewObject(order...), config), nil
}
