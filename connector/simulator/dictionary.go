package simulator

import "strconv"

// describeTable and describeColumn keep the schema tables in step.
func (s *Instance) describeTable(t *table, stamp string) {
	object := Row{"sys_id": s.derivedID("table", t.Name), "name": t.Name, "label": t.Label}
	if t.parent != nil {
		object["super_class"] = s.derivedID("table", t.parent.Name)
	}
	s.put(s.table("sys_db_object"), object, stamp)
	s.put(s.table("sys_dictionary"), Row{
		"sys_id": s.derivedID("collection", t.Name), "name": t.Name, "internal_type": "collection", "active": "true",
	}, stamp)
	for _, c := range t.own {
		s.describeColumn(c, stamp)
	}
	for name, choices := range t.Choices {
		s.describeChoices(t, t.column(name), choices, stamp)
	}
}

func (s *Instance) describeColumn(c *column, stamp string) {
	entry := Row{
		"sys_id": s.dictionaryID(c), "name": c.owner.Name, "element": c.Name, "column_label": c.Label,
		"internal_type": c.Type, "reference": c.Reference, "max_length": strconv.Itoa(c.MaxLength),
		"mandatory": strconv.FormatBool(c.Mandatory), "active": "true", "choice": "",
		"display": strconv.FormatBool(c == c.owner.displayColumn()), "primary": strconv.FormatBool(c.Name == "sys_id"),
	}
	if len(c.Choices) > 0 {
		entry["choice"] = "1"
	}
	s.put(s.table("sys_dictionary"), entry, stamp)
	s.describeChoices(c.owner, c, c.Choices, stamp)
	if types, id := s.table("sys_glide_object"), s.derivedID("type", c.Type); s.find(types, id) == nil {
		s.insert(types, Row{"sys_id": id, "name": c.Type, "label": labelFor(c.Type)}, stamp)
	}
}

func (s *Instance) describeChoices(t *table, c *column, choices []Choice, stamp string) {
	for i, choice := range choices {
		s.put(s.table("sys_choice"), Row{
			"sys_id": s.choiceID(t, c, choice), "name": t.Name, "element": c.Name,
			"value": choice.Value, "label": choice.Label, "language": "en", "sequence": strconv.Itoa(i),
		}, stamp)
	}
}

func (s *Instance) forgetChoices(c *column) {
	for _, choice := range c.Choices {
		if r := s.find(s.table("sys_choice"), s.choiceID(c.owner, c, choice)); r != nil {
			r.remove()
		}
	}
}

func (s *Instance) dictionaryID(c *column) string { return s.derivedID("column", c.owner.Name, c.Name) }

func (s *Instance) choiceID(t *table, c *column, choice Choice) string {
	return s.derivedID("choice", t.Name, c.Name, choice.Value)
}

func (t *table) displayColumn() *column {
	for _, name := range []string{t.Display, "name", "number"} {
		if c := t.byName[name]; c != nil {
			return c
		}
	}
	return nil
}
