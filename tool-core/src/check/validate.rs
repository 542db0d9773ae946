//! The one walk that says whether a value fits. It changes nothing.

use foldhash::HashMap;

use super::explain::Fault;
use super::finding::Step;
use super::node::{
    ArrayRules, Bound, Compiled, Counts, Node, NodeId, NumberRules, ObjectRules, StringRules, Types,
};
use super::report::Report;
use crate::json::{Json, Number, Position, Token, View, first_repeat};

/// For each item or entry of one value, whether some schema has covered it.
pub(super) type Covered<'a> = Option<&'a mut Vec<bool>>;

pub(super) struct Walk<'s> {
    pub(super) schema: &'s Compiled,
    /// Where faults go. Without one the walk stops at the first.
    pub(super) report: Option<Report>,
    /// Lets a null through to an optional field that reads it by itself.
    pub(super) forgives_null: bool,
    /// Asks only whether serde could decode the value, leaving constraints aside.
    pub(super) shape_only: bool,
    /// An integer was written like `4.0`, which serde would refuse.
    pub(super) saw_whole_float: bool,
    /// How many alternatives are being tried around the current value.
    pub(super) trials: usize,
    /// Verdicts on references. Without them, recursive schemas can take exponential time.
    pub(super) verdicts: Option<HashMap<(NodeId, Position, bool), bool>>,
    /// How many items and entries have been visited.
    pub(super) work: usize,
}

/// Notes that one check failed, and returns at once unless more faults are wanted.
macro_rules! demand {
    ($walk:ident, $fits:ident, $check:expr) => {
        if !$check {
            if !$walk.wants_more() {
                return false;
            }
            $fits = false;
        }
    };
}
pub(super) use demand;

impl<'s> Walk<'s> {
    #[inline]
    pub(super) fn new(schema: &'s Compiled) -> Self {
        Self {
            schema,
            report: None,
            forgives_null: false,
            shape_only: false,
            saw_whole_float: false,
            trials: 0,
            verdicts: None,
            work: 0,
        }
    }

    #[inline]
    pub(super) fn wants_more(&self) -> bool {
        self.report.as_ref().is_some_and(Report::has_room)
    }

    /// Records a fault if there is a report. Always `false`, the verdict.
    #[cold]
    pub(super) fn fail(&mut self, fault: Fault<'_>, value: Json<'_>) -> bool {
        if let Some(report) = &mut self.report {
            report.add(self.schema, &fault, value);
        }
        false
    }

    /// Checks an item or entry, whose faults are filed under `step`.
    #[inline(always)]
    pub(super) fn below(&mut self, id: NodeId, value: Json<'_>, step: Step<'_>) -> bool {
        match &self.report {
            None => self.fits(id, value, None),
            Some(report) => self.report_below(id, value, report.len(), step),
        }
    }

    #[inline(never)]
    fn report_below(&mut self, id: NodeId, value: Json<'_>, mark: usize, step: Step<'_>) -> bool {
        let fits = self.fits(id, value, None);
        if let (false, Some(report)) = (fits, &mut self.report) {
            report.file_under(mark, step);
        }
        fits
    }

    #[inline(always)]
    pub(super) fn fits(&mut self, id: NodeId, value: Json<'_>, covered: Covered<'_>) -> bool {
        let node = &self.schema.nodes[id];
        let token = value.token();
        let found = Types::of(token);
        if !node.possible.has(found) {
            return self.wrong_type(id, value);
        }
        if matches!(token, Token::Float(_)) && !node.types.has(Types::FRACTION) {
            self.saw_whole_float = true;
        }
        match (token, &node.number, &node.object) {
            _ if !node.ruled.has(found) => true,
            _ if !node.is_plain || self.report.is_some() => {
                self.fits_rules(id, node, value, covered)
            }
            (Token::Unsigned(whole), Some(rules), _) => {
                self.fits_number(rules, Number::Integer(whole.into()), value)
            }
            (Token::Lent { .. } | Token::Copied { .. }, ..) => match &node.string {
                Some(rules) => self.fits_string(rules, value.as_str().unwrap_or(""), value),
                None => true,
            },
            (Token::Object { .. }, _, Some(rules)) => self.fits_object(rules, value, covered),
            _ => self.fits_rules(id, node, value, covered),
        }
    }

    #[cold]
    fn wrong_type(&mut self, id: NodeId, value: Json<'_>) -> bool {
        if self.shape_only {
            return self.is_struct_as_list(id, value);
        }
        self.fail(Fault::Type(id), value)
    }

    fn fits_rules(
        &mut self,
        id: NodeId,
        node: &Node,
        value: Json<'_>,
        covered: Covered<'_>,
    ) -> bool {
        let mark = self.report.as_ref().map_or(0, Report::len);
        let fits = match &node.logic {
            None => self.fits_own_rules(node, value, covered),
            Some(logic) => self.fits_with_logic(id, logic, value, covered),
        };
        if let (false, Some(report)) = (fits, &mut self.report)
            && (node.secret || (node.holds_secret && !value.is_container()))
        {
            report.conceal_from(mark);
        }
        fits
    }

    #[inline(always)]
    pub(super) fn fits_own_rules(
        &mut self,
        node: &Node,
        value: Json<'_>,
        covered: Covered<'_>,
    ) -> bool {
        for choices in &node.choices {
            if !choices.contains(&self.schema.constants, value) {
                return self.fail(Fault::Choice(choices), value);
            }
        }
        match (value.view(), node) {
            (View::Number(number), Node { number: Some(rules), .. }) => {
                self.fits_number(rules, number, value)
            }
            (View::String(text), Node { string: Some(rules), .. }) => {
                self.fits_string(rules, text, value)
            }
            (View::Array(_), Node { array: Some(rules), .. }) => {
                self.fits_array(rules, value, covered)
            }
            (View::Object(_), Node { object: Some(rules), .. }) => {
                self.fits_object(rules, value, covered)
            }
            _ => true,
        }
    }

    fn fits_number(&mut self, rules: &NumberRules, number: Number, value: Json<'_>) -> bool {
        if self.shape_only {
            // serde reads any number into a float, but an integer only within its range.
            return match rules.type_range {
                Some((min @ Number::Integer(_), max)) => {
                    number.compare(min).is_ge() && number.compare(max).is_le()
                }
                _ => true,
            };
        }
        let breaks = |bound: &Bound, outside| {
            let order = number.compare(bound.limit);
            order == outside || (bound.exclusive && order.is_eq())
        };
        let mut fits = true;
        if let Some(min) = rules.min.as_ref().filter(|min| breaks(min, std::cmp::Ordering::Less)) {
            fits = self.fail(Fault::Below(*min), value);
        }
        if let Some(max) = rules.max.as_ref().filter(|max| breaks(max, std::cmp::Ordering::Greater))
        {
            fits = self.fail(Fault::Above(*max), value);
        }
        if let Some(divisor) =
            rules.multiple_of.as_ref().filter(|divisor| !number.is_multiple_of(**divisor))
        {
            fits = self.fail(Fault::Multiple(*divisor), value);
        }
        fits
    }

    #[inline]
    fn fits_string(&mut self, rules: &StringRules, text: &str, value: Json<'_>) -> bool {
        let bad_format = || rules.format.filter(|format| !format.accepts(text));
        if self.shape_only {
            return bad_format().is_none_or(|format| !format.comes_from_a_type());
        }
        let mut fits = true;
        // A character takes one to four bytes, which mostly settles it without counting.
        if !(rules.length.holds(text.len()) && rules.length.holds(text.len().div_ceil(4))) {
            let length = text.chars().count();
            fits = self.fits_count(rules.length, length, "character", value);
            // A pattern can be slow, and `maxLength` is how a schema bounds that.
            if length as u64 > rules.length.max {
                return false;
            }
        }
        if let Some(pattern) = rules.pattern.as_ref().filter(|pattern| !pattern.is_match(text)) {
            fits = self.fail(Fault::Pattern(pattern), value);
        }
        if let Some(format) = bad_format() {
            fits = self.fail(Fault::Format(format), value);
        }
        fits
    }

    #[inline]
    fn fits_count(&mut self, wanted: Counts, found: usize, noun: &str, value: Json<'_>) -> bool {
        wanted.holds(found) || self.fail(Fault::Count { wanted, found, noun }, value)
    }

    fn fits_array(&mut self, rules: &ArrayRules, list: Json<'_>, mut covered: Covered<'_>) -> bool {
        let mut fits = true;
        let len = list.items().len();
        self.work += len;
        if !self.shape_only || !rules.prefix.is_empty() {
            demand!(self, fits, self.fits_count(rules.length, len, "item", list));
        }
        let worth_reading = if self.shape_only { len } else { rules.items_worth_reading() };
        for (index, item) in list.items().enumerate().take(worth_reading) {
            let Some(node) = rules.node_for(index) else { break };
            demand!(self, fits, self.below(node, item, Step::Index(index)));
            cover(&mut covered, index);
        }
        if self.shape_only || len > worth_reading {
            return fits;
        }
        if let Some((node, wanted)) = rules.contains {
            let mut found = 0;
            for (index, item) in list.items().enumerate() {
                if self.trial(node, item, None) {
                    found += 1;
                    cover(&mut covered, index);
                }
            }
            let fault = Fault::Contains { node, wanted, found };
            demand!(self, fits, wanted.holds(found) || self.fail(fault, list));
        }
        if let Some((index, earlier)) = rules.unique.then(|| first_repeat(list)).flatten() {
            fits = self.fail(Fault::Repeat { index, earlier }, list);
        }
        fits
    }

    fn fits_object(
        &mut self,
        rules: &ObjectRules,
        object: Json<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let mut fits = true;
        let len = object.entries().len();
        self.work += len;
        if !self.shape_only {
            demand!(self, fits, self.fits_count(rules.length, len, "key", object));
        }
        let mut expected = 0;
        let mut required_found = 0;
        let looks_at_keys =
            !rules.patterns.is_empty() || rules.names.is_some() || covered.is_some();
        for (index, value) in object.values().enumerate() {
            let mut is_declared = false;
            if let Some((found, property)) = rules.find(value.key(), expected) {
                expected = found + 1;
                required_found += usize::from(property.required);
                if let Some(node) = property.node {
                    is_declared = true;
                    let forgiven = self.forgives_null && property.reads_null && value.is_null();
                    demand!(
                        self,
                        fits,
                        forgiven || self.below(node, value, Step::Name(&property.name))
                    );
                }
            }
            if looks_at_keys || !is_declared {
                demand!(
                    self,
                    fits,
                    self.fits_by_key(rules, value, is_declared, (&mut covered, index))
                );
            }
        }
        if required_found != rules.required_count {
            demand!(self, fits, self.report_missing(rules, object));
        }
        for (given, needed) in &rules.dependent_required {
            for key in needed.iter().filter(|_| object.field(given).is_some()) {
                let fault = Fault::Dependent { key, given };
                demand!(self, fits, object.field(key).is_some() || self.fail(fault, object));
            }
        }
        fits
    }

    /// The rules for an entry other than that of its declared property.
    #[inline(never)]
    fn fits_by_key(
        &mut self,
        rules: &ObjectRules,
        value: Json<'_>,
        mut is_known: bool,
        (covered, index): (&mut Covered<'_>, usize),
    ) -> bool {
        let mut fits = true;
        let key = value.key().as_str().unwrap_or("");
        for (pattern, node) in &rules.patterns {
            if pattern.is_match(key) {
                is_known = true;
                demand!(self, fits, self.below(*node, value, Step::Key(key)));
            }
        }
        if let (false, Some(node)) = (is_known, rules.additional) {
            demand!(self, fits, self.fits_additional(rules, node, key, value));
        }
        if is_known || rules.additional.is_some() {
            cover(covered, index);
        }
        if let Some(node) = rules.names {
            let fault = Fault::KeyName { key, node };
            demand!(self, fits, self.trial(node, value.key(), None) || self.fail(fault, value));
        }
        fits
    }

    fn fits_additional(
        &mut self,
        rules: &ObjectRules,
        id: NodeId,
        key: &str,
        value: Json<'_>,
    ) -> bool {
        if self.schema.nodes[id].types != Types::NONE {
            return self.below(id, value, Step::Key(key));
        }
        (self.shape_only && rules.serde_skips_unknown)
            || self.fail(Fault::Unknown { key, known: &[rules] }, value)
    }

    #[cold]
    fn report_missing(&mut self, rules: &ObjectRules, object: Json<'_>) -> bool {
        if self.report.is_some() {
            let given: foldhash::HashSet<_> = object.entries().map(|(key, _)| key).collect();
            for property in rules.properties.iter().filter(|property| property.required) {
                if !given.contains(&*property.name) {
                    self.fail(Fault::Missing { key: &property.name, node: property.node }, object);
                }
            }
        }
        false
    }

    /// Inside an untagged enum, serde also reads a struct from a list of its fields in order.
    fn is_struct_as_list(&mut self, id: NodeId, value: Json<'_>) -> bool {
        let (View::Array(items), Some(rules)) = (value.view(), &self.schema.resolved(id).object)
        else {
            return false;
        };
        let fields = rules.properties.iter().filter_map(|property| property.node);
        !rules.properties.is_empty()
            && (rules.required_count..=rules.properties.len()).contains(&items.len())
            && items.zip(fields).all(|(item, node)| item.is_null() || self.fits(node, item, None))
    }
}

#[inline]
pub(super) fn cover(covered: &mut Covered<'_>, index: usize) {
    if let Some(covered) = covered {
        covered[index] = true;
    }
}
