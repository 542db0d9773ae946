//! Rewrites values that do not fit, where there is one reading and nothing is lost.
//!
//! Nothing here gives a verdict: the result is validated afterwards like any other value.

use std::time::Instant;

use super::node::{
    Compiled, Logic, Node, NodeId, ObjectRules, StringRules, Tag, Types, Union, UnionKind,
};
use super::scalar::{boolean_in, choice_in, integer_in, is_lone_item, number_in};
use super::validate::Walk;
use crate::json::{Json, Number, Position, Tape, Token, View, equal};

const STEPS_BETWEEN_LOOKS_AT_THE_CLOCK: usize = 4096;

pub(super) struct Converter<'a, 'source> {
    schema: &'a Compiled,
    tape: &'a mut Tape<'source>,
    /// Only turns `4.0` into `4`.
    whole_floats_only: bool,
    /// What each change replaced, while it may still be undone.
    undo: Vec<(Position, Token)>,
    trials: usize,
    /// Conversion stops when this is spent, so time stays in line with the input.
    budget: usize,
    deadline: Option<Instant>,
    steps: usize,
}

impl<'a, 'source> Converter<'a, 'source> {
    pub(super) fn new(
        schema: &'a Compiled,
        tape: &'a mut Tape<'source>,
        exact: bool,
        deadline: Option<Instant>,
    ) -> Self {
        let budget = 100_000 + 64 * tape.end() as usize;
        Self {
            schema,
            tape,
            whole_floats_only: exact,
            undo: Vec::new(),
            trials: 0,
            budget,
            deadline,
            steps: 0,
        }
    }

    /// Pays for one step, if there is budget and time left.
    fn take_step(&mut self) -> bool {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_LOOKS_AT_THE_CLOCK)
            && self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
        {
            self.budget = 0;
        }
        let Some(left) = self.budget.checked_sub(1) else { return false };
        self.budget = left;
        true
    }

    fn set(&mut self, at: Position, token: Token) {
        let before = self.tape.replace(at, token);
        if self.trials > 0 {
            self.undo.push((at, before));
        }
    }

    /// Makes changes and takes them back, giving them in a form that `set` can repeat.
    fn tentatively(
        &mut self,
        change: impl FnOnce(&mut Self) -> bool,
    ) -> Option<Vec<(Position, Token)>> {
        let mark = self.undo.len();
        self.trials += 1;
        let keep = change(self);
        self.trials -= 1;
        let changed = self.undo[mark..].iter().map(|(at, _)| (*at, self.tape.token(*at)));
        let changes = keep.then(|| changed.collect());
        for (at, before) in self.undo.drain(mark..).rev() {
            self.tape.restore(at, before);
        }
        changes
    }

    fn ask<T>(&mut self, at: Position, question: impl FnOnce(&mut Walk<'_>, Json<'_>) -> T) -> T {
        let mut walk = Walk { forgives_null: !self.whole_floats_only, ..Walk::new(self.schema) };
        let answer = question(&mut walk, self.tape.get(at));
        self.budget = self.budget.saturating_sub(walk.work + 1);
        answer
    }

    fn fits(&mut self, id: NodeId, at: Position) -> bool {
        self.ask(at, |walk, value| walk.trial(id, value, None))
    }

    /// Converts the value at `at`, which may nest `depth` levels further.
    pub(super) fn convert(&mut self, id: NodeId, at: Position, depth: usize) {
        let node = &self.schema.nodes[id];
        let token = self.tape.token(at);
        if !self.take_step() {
            return;
        }
        if let (Token::Float(float), false) = (token, node.types.has(Types::FRACTION)) {
            let integer =
                Number::Float(float).as_integer().filter(|_| node.types.has(Types::INTEGER));
            if let Some(token) = integer.and_then(Token::integer) {
                self.set(at, token);
            }
        }
        let found = Types::of(token);
        // A union converts branch by branch, where each type has its own rules at hand.
        let wanted = if node.logic.is_some() { node.types } else { node.possible };
        if !self.whole_floats_only && !wanted.has(found) {
            self.convert_type(node, wanted, at, depth);
        } else if !node.ruled.has(found) {
            return;
        }
        if !self.whole_floats_only {
            self.convert_choice(node, at);
        }
        match (self.tape.token(at), &node.array, &node.object) {
            (Token::Array { first, len, .. }, Some(rules), _) => {
                let mut item = first;
                for index in 0..rules.items_worth_reading().min(len as usize) {
                    let Some(item_node) = rules.node_for(index) else { break };
                    self.convert(item_node, item, depth.saturating_sub(1));
                    item = self.tape.after(item);
                }
            }
            (Token::Object { .. }, _, Some(rules)) => self.convert_entries(rules, at, depth),
            _ => {}
        }
        if let Some(logic) = &node.logic {
            self.convert_logic(id, logic, at, depth);
        }
    }

    fn convert_type(&mut self, node: &Node, wanted: Types, at: Position, depth: usize) {
        let value = self.tape.get(at);
        let mut readings = [None; 3];
        match value.view() {
            View::Null | View::Array(_) => return,
            View::String(text) => {
                if wanted.has(Types::FRACTION) {
                    readings[0] = number_in(text);
                } else if wanted.has(Types::INTEGER) {
                    readings[0] = integer_in(text);
                }
                readings[1] = boolean_in(text).filter(|_| wanted.has(Types::BOOLEAN));
                let opens =
                    |bracket, types| wanted.has(types) && text.trim_start().starts_with(bracket);
                if opens('[', Types::ARRAY) || opens('{', Types::OBJECT) {
                    return self.parse_in_place(at, depth);
                }
            }
            View::Number(Number::Integer(integer)) => {
                let is_flag = wanted.has(Types::BOOLEAN) && (0..=1).contains(&integer);
                readings[0] = is_flag.then_some(Token::Bool(integer == 1));
                readings[1] =
                    wanted.has(Types::STRING).then(|| self.tape.string(&integer.to_string()));
            }
            View::Number(Number::Float(_)) | View::Bool(_) | View::Object(_) => {}
        }
        if wanted.has(Types::ARRAY) {
            readings[2] = self.as_lone_item(node, at, depth);
        }
        let mut readings = readings.into_iter().flatten();
        if let (Some(only), None) = (readings.next(), readings.next()) {
            self.set(at, only);
        }
    }

    fn parse_in_place(&mut self, at: Position, depth: usize) {
        let text = self.tape.get(at).as_str().unwrap_or("").to_owned();
        if self.trials > 0 {
            let Some(left) = self.budget.checked_sub(text.len() / 8) else { return };
            self.budget = left;
        } else {
            self.budget += 8 * text.len();
        }
        match self.tape.lex(&text, depth) {
            Ok(lexed) if !lexed.repeats_keys => self.set(at, self.tape.token(lexed.position)),
            _ => {}
        }
    }

    /// The value as a list of itself, if it is the kind of thing that the list holds.
    fn as_lone_item(&mut self, node: &Node, at: Position, depth: usize) -> Option<Token> {
        let value = self.tape.get(at);
        let is_tuple = node.array.as_ref().is_some_and(|rules| rules.prefix.len() > 1);
        if depth == 0 || is_tuple || !value.as_str().is_none_or(is_lone_item) {
            return None;
        }
        let token = value.token();
        let list = self.tape.list_of(token);
        let Some(item_node) = node.array.as_ref().and_then(|rules| rules.node_for(0)) else {
            return Some(list);
        };
        let item = self.tape.end() - 1;
        let possible = self.schema.nodes[item_node].possible;
        let suits = |converter: &mut Self| {
            converter.convert(item_node, item, depth - 1);
            possible.has(Types::of(converter.tape.token(item)))
        };
        if !possible.has(Types::of(token)) {
            for (at, token) in self.tentatively(suits)? {
                self.set(at, token);
            }
        }
        Some(list)
    }

    fn convert_choice(&mut self, node: &Node, at: Position) {
        let (Some(choices), value) = (node.choices.first(), self.tape.get(at)) else { return };
        let constants = &self.schema.constants;
        let Some(text) = value.as_str().filter(|_| !choices.contains(constants, value)) else {
            return;
        };
        if let Some(choice) = choices.meant_by(constants, text) {
            let token = self.tape.string(choice);
            self.set(at, token);
        }
    }

    fn convert_entries(&mut self, rules: &ObjectRules, object: Position, depth: usize) {
        let Token::Object { first, len, .. } = self.tape.token(object) else { return };
        let depth = depth.saturating_sub(1);
        let mut absent = Vec::new();
        let mut at = first + 1;
        for expected in 0..len as usize {
            let key = self.tape.get(at - 1).as_str().unwrap_or("");
            let property =
                rules.find(self.tape.get(at - 1), expected).map(|(_, property)| property);
            let by_pattern = rules.patterns.iter().find(|(pattern, _)| pattern.is_match(key));
            let declared = property.and_then(|property| Some((property, property.node?)));
            let value = self.tape.get(at);
            match declared {
                Some((property, _)) if property.reads_null && value.is_null() => {}
                Some((property, node))
                    if !property.required
                        && !self.whole_floats_only
                        && self.schema.means_absent(node, value) =>
                {
                    absent.push(at);
                }
                Some((_, node)) => self.convert(node, at, depth),
                None => {
                    let node = by_pattern.map(|(_, node)| *node).or(rules.additional);
                    if let Some(node) = node {
                        self.convert(node, at, depth);
                    }
                }
            }
            at = self.tape.after(at) + 1;
        }
        if !absent.is_empty() {
            let is_kept = |_: &str, value: Json<'_>| absent.binary_search(&value.position).is_err();
            let kept = self.tape.entries_where(object, is_kept);
            let token = self.tape.object_of(&kept);
            self.set(object, token);
        }
    }

    fn convert_logic(&mut self, id: NodeId, logic: &Logic, at: Position, depth: usize) {
        for part in &logic.all {
            self.convert(*part, at, depth);
        }
        for union in &logic.unions {
            self.convert_union(union, at, depth);
        }
        if let Some(condition) = logic.condition {
            let branch = if self.fits(condition, at) { logic.then } else { logic.otherwise };
            if let Some(branch) = branch {
                self.convert(branch, at, depth);
            }
        }
        for (key, part) in &logic.dependent {
            if self.tape.get(at).field(key).is_some() {
                self.convert(*part, at, depth);
            }
        }
        let leftover = logic.unevaluated_properties;
        if let Some(leftover) = leftover.filter(|id| self.schema.nodes[*id].types != Types::NONE) {
            let known = self.schema.objects_beside(id);
            let entries = self.tape.get(at).entries();
            let others = entries.filter(|(key, _)| !known.iter().any(|rules| rules.claims(key)));
            for other in others.map(|(_, value)| value.position).collect::<Vec<_>>() {
                self.convert(leftover, other, depth.saturating_sub(1));
            }
        }
    }

    fn convert_union(&mut self, union: &Union, at: Position, depth: usize) {
        if let Some(tag) = &union.tag {
            let branch = self.tagged_branch(tag, at, depth);
            if let Some(index) = branch {
                self.convert(union.branches[index], at, depth);
            }
            return;
        }
        let schema = self.schema;
        let found = Types::of(self.tape.token(at));
        let of_type = union.branches.iter().filter(|id| schema.nodes[**id].possible.has(found));
        let value = self.tape.get(at);
        let likely: Vec<_> =
            of_type.clone().filter(|id| schema.may_take_keys(**id, value)).collect();
        if let ([only], true) = (&likely[..], value.is_container()) {
            return self.convert(**only, at, depth);
        }
        if self.budget == 0 {
            return;
        }
        if let Some(fitting) = of_type.clone().find(|branch| self.fits(**branch, at)) {
            let was = std::mem::replace(&mut self.whole_floats_only, true);
            self.convert(*fitting, at, depth);
            self.whole_floats_only = was;
        } else if !self.whole_floats_only {
            self.convert_by_trial(union, at, depth);
        }
    }

    /// Converts if every branch that could take the value would make the same of it.
    fn convert_by_trial(&mut self, union: &Union, at: Position, depth: usize) {
        let found = Types::of(self.tape.token(at));
        // Where a branch takes this type of value, a value that misses its rules is simply wrong.
        let has_own_branch = |id: &NodeId| self.schema.nodes[*id].possible.has(found);
        let stays_its_type = union.branches.iter().any(|id| match found {
            Types::STRING => self.schema.takes_free_text(*id, true),
            _ => has_own_branch(id),
        });
        let mut accepted: Option<(Vec<_>, Tape<'static>)> = None;
        for &branch in &union.branches {
            if self.budget == 0 {
                return;
            }
            if stays_its_type && !self.schema.nodes[branch].possible.has(found) {
                continue;
            }
            let mut result = Tape::default();
            let changes = self.tentatively(|converter| {
                converter.convert(branch, at, depth);
                converter.fits(branch, at)
                    && result.encode(&converter.tape.get(at), usize::MAX).is_ok()
            });
            match (changes, &accepted) {
                (Some(changes), None) => accepted = Some((changes, result)),
                (Some(_), Some((_, earlier))) => {
                    if union.kind == UnionKind::One || !equal(earlier.get(0), result.get(0)) {
                        return;
                    }
                }
                (None, _) => {}
            }
        }
        // With the budget spent, a second reading may have been missed.
        if let Some((changes, _)) = accepted.filter(|_| self.budget > 0) {
            for (at, token) in changes {
                self.set(at, token);
            }
        }
    }

    fn tagged_branch(&mut self, tag: &Tag, at: Position, depth: usize) -> Option<usize> {
        if !self.whole_floats_only {
            if self.tape.get(at).as_str().is_some_and(|text| text.trim_start().starts_with('{')) {
                self.parse_in_place(at, depth);
            }
            let value = self.tape.get(at);
            if tag.branch_of(value).is_none() {
                let given = value.field(&tag.key)?;
                let choice = choice_in(given.as_str()?, tag.values.iter().map(|value| &**value))?;
                let position = given.position;
                let token = self.tape.string(choice);
                self.set(position, token);
            }
        }
        tag.branch_of(self.tape.get(at))
    }
}

impl ObjectRules {
    fn claims(&self, key: &str) -> bool {
        self.additional.is_some()
            || self.property(key).is_some()
            || self.patterns.iter().any(|(pattern, _)| pattern.is_match(key))
    }
}

impl Compiled {
    /// Whether a value given for an optional key is a way of saying that there is none.
    pub(crate) fn means_absent(&self, id: NodeId, value: Json<'_>) -> bool {
        let is_blank =
            value.is_null() || (value.as_str() == Some("") && !self.takes_free_text(id, false));
        is_blank && !Walk::new(self).fits(id, value, None)
    }

    /// Whether strings are wanted as text, not as a choice, a date or a code.
    ///
    /// A pattern marks a code where the string is one alternative among other types.
    fn takes_free_text(&self, id: NodeId, is_alternative: bool) -> bool {
        let node = &self.nodes[id];
        let has_rivals = is_alternative || node.types.has(Types::NUMBER);
        let is_code =
            |rules: &StringRules| rules.format.is_some() || (rules.pattern.is_some() && has_rivals);
        node.possible.has(Types::STRING)
            && node.choices.is_empty()
            && !node.string.as_deref().is_some_and(is_code)
            && node.logic.as_ref().is_none_or(|logic| {
                let takes_it =
                    |union: &Union| union.branches.iter().any(|id| self.takes_free_text(*id, true));
                logic.all.iter().all(|id| self.takes_free_text(*id, is_alternative))
                    && logic.unions.iter().all(takes_it)
            })
    }

    /// Whether conversion could make an object fit, going by its keys alone.
    fn may_take_keys(&self, id: NodeId, value: Json<'_>) -> bool {
        let Some(rules) = &self.resolved(id).object else { return true };
        let is_closed = rules.additional.is_some_and(|id| self.nodes[id].types == Types::NONE);
        let mut required = 0;
        for (key, _) in value.entries() {
            match rules.property(key) {
                Some(property) => required += usize::from(property.required),
                None if is_closed && rules.patterns.is_empty() => return false,
                None => {}
            }
        }
        required >= rules.required_count || !matches!(value.token(), Token::Object { .. })
    }
}
