package plan

import "github.com/ingot/ingot/builder/internal/plan/ignored"

func (p *planner) warnOfIgnoredVariables() {
	var builtIn []string
	for _, element := range p.Set.Elements {
		if element.Dir == "" {
			builtIn = append(builtIn, element.Name)
		}
	}
	p.warn(ignored.Warnings(p.Call.Env, builtIn)...)
}
