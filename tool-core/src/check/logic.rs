//! The part of the walk for keywords that apply other schemas to the same value.

use super::explain::Fault;
use super::finding::Step;
use super::node::{Compiled, Logic, NodeId, ObjectRules, Tag, Types, Union, UnionKind};
use super::validate::{Covered, Walk, demand};
use crate::json::{Json, View};

/// More than any ordinary schema makes. A remembered verdict has no words, so few should be used.
fn many_visits(value: Json<'_>) -> usize {
    10_000 + 16 * value.tape_len()
}

impl Walk<'_> {
    /// Tries an alternative: nothing is reported, and it covers nothing unless it fits.
    pub(super) fn trial(&mut self, id: NodeId, value: Json<'_>, covered: Covered<'_>) -> bool {
        let report = self.report.take();
        self.trials += 1;
        let mut attempt = covered.as_deref().cloned();
        let fits = self.fits(id, value, attempt.as_mut());
        if let (true, Some(covered), Some(attempt)) = (fits, covered, attempt) {
            *covered = attempt;
        }
        self.trials -= 1;
        self.report = report;
        fits
    }

    pub(super) fn fits_in_shape(&mut self, id: NodeId, value: Json<'_>) -> bool {
        let before = (self.shape_only, self.forgives_null);
        self.shape_only = true;
        self.forgives_null = true;
        let fits = self.trial(id, value, None);
        (self.shape_only, self.forgives_null) = before;
        fits
    }

    pub(super) fn fits_with_logic(
        &mut self,
        id: NodeId,
        logic: &Logic,
        value: Json<'_>,
        covered: Covered<'_>,
    ) -> bool {
        // Outside trials a value is met once, unless two parts of a schema both lead down to it.
        let may_recur = self.trials > 0 || self.work > many_visits(value);
        if !(logic.has_reference && may_recur && covered.is_none() && value.is_container()) {
            return self.fits_with_leftovers(id, logic, value, covered);
        }
        let question = (id, value.position, self.shape_only);
        if let Some(verdict) = self.verdicts.get_or_insert_default().get(&question) {
            return *verdict;
        }
        let verdict = self.fits_with_leftovers(id, logic, value, None);
        self.verdicts.get_or_insert_default().insert(question, verdict);
        verdict
    }

    /// Applies `unevaluatedItems` or `unevaluatedProperties` to what nothing else covered.
    fn fits_with_leftovers(
        &mut self,
        id: NodeId,
        logic: &Logic,
        value: Json<'_>,
        outer: Covered<'_>,
    ) -> bool {
        let (leftover, len) = match value.view() {
            View::Array(items) => (logic.unevaluated_items, items.len()),
            View::Object(entries) => (logic.unevaluated_properties, entries.len()),
            _ => (None, 0),
        };
        let Some(leftover) = leftover else {
            return self.fits_applicators(id, logic, value, outer);
        };
        let mut covered = vec![false; len];
        let mut fits = true;
        demand!(self, fits, self.fits_applicators(id, logic, value, Some(&mut covered)));
        for (index, item) in value.items().enumerate().filter(|(index, _)| !covered[*index]) {
            demand!(self, fits, self.below(leftover, item, Step::Index(index)));
        }
        for ((key, entry), _) in value.entries().zip(covered).filter(|(_, covered)| !covered) {
            if self.schema.nodes[leftover].types != Types::NONE {
                demand!(self, fits, self.below(leftover, entry, Step::Key(key)));
                continue;
            }
            let known = self.schema.objects_beside(id);
            // A key of a branch that failed is not at fault itself.
            let is_declared = known.iter().any(|rules| rules.property(key).is_some());
            if fits || !is_declared {
                demand!(self, fits, self.fail(Fault::Unknown { key, known: &known }, entry));
            }
        }
        if let Some(outer) = outer {
            outer.fill(true);
        }
        fits
    }

    fn fits_applicators(
        &mut self,
        id: NodeId,
        logic: &Logic,
        value: Json<'_>,
        mut covered: Covered<'_>,
    ) -> bool {
        let mut fits = true;
        let node = &self.schema.nodes[id];
        demand!(self, fits, self.fits_own_rules(node, value, covered.as_deref_mut()));
        for part in &logic.all {
            demand!(self, fits, self.fits(*part, value, covered.as_deref_mut()));
        }
        for union in &logic.unions {
            demand!(self, fits, self.fits_union(union, value, covered.as_deref_mut()));
        }
        if let Some(banned) = logic.not {
            let is_banned = self.trial(banned, value, None);
            demand!(self, fits, !is_banned || self.fail(Fault::Banned(banned), value));
        }
        if let Some(condition) = logic.condition {
            let holds = self.trial(condition, value, covered.as_deref_mut());
            if let Some(branch) = if holds { logic.then } else { logic.otherwise } {
                demand!(self, fits, self.fits(branch, value, covered.as_deref_mut()));
            }
        }
        for (_, part) in logic.dependent.iter().filter(|(key, _)| value.field(key).is_some()) {
            demand!(self, fits, self.fits(*part, value, covered.as_deref_mut()));
        }
        fits
    }

    fn fits_union(&mut self, union: &Union, value: Json<'_>, mut covered: Covered<'_>) -> bool {
        if let Some(tag) = &union.tag {
            return match tag.branch_of(value) {
                Some(index) => self.fits(union.branches[index], value, covered),
                None => self.fail(Fault::Tag(tag), value),
            };
        }
        let schema = self.schema;
        let found = Types::of(value.token());
        // A list is in the shape of a struct too, so there every branch is a candidate.
        let by_shape = union.kind == UnionKind::FirstInShape;
        let is_candidate = |id: &NodeId| {
            schema.nodes[*id].possible.has(found) || (by_shape && found == Types::ARRAY)
        };
        let candidates = union.branches.iter().copied().filter(is_candidate);
        let mut ahead = candidates.clone();
        if let (Some(only), None) = (ahead.next(), ahead.next()) {
            return self.fits(only, value, covered);
        }
        let mut matches = 0;
        for branch in candidates {
            if by_shape {
                if self.fits_in_shape(branch, value) {
                    return self.shape_only || self.fits(branch, value, covered);
                }
            } else if self.trial(branch, value, covered.as_deref_mut()) {
                matches += 1;
                if union.kind == UnionKind::Any && covered.is_none() {
                    break;
                }
            }
        }
        match matches {
            0 => self.report_closest(union, value),
            1 => true,
            _ => union.kind == UnionKind::Any || self.fail(Fault::Ambiguous(matches), value),
        }
    }

    /// Reports the faults of the branch that the caller most likely meant, or else the choices.
    #[cold]
    fn report_closest(&mut self, union: &Union, value: Json<'_>) -> bool {
        if self.report.is_none() {
            return false;
        }
        let found = Types::of(value.token());
        let mut scored: Vec<((bool, usize), NodeId)> = Vec::new();
        for &branch in &union.branches {
            if self.schema.nodes[branch].possible.has(found) {
                let objects = self.schema.objects_beside(branch);
                let is_known =
                    |key: &str| objects.iter().any(|rules| rules.property(key).is_some());
                let known_keys = value.entries().filter(|(key, _)| is_known(key)).count();
                scored.push(((self.fits_in_shape(branch, value), known_keys), branch));
            }
        }
        let best = scored.iter().map(|(score, _)| *score).max().filter(|best| *best > (false, 0));
        let closest = scored.iter().find(|(score, _)| Some(*score) == best);
        // For a scalar every alternative is worth naming.
        match closest.filter(|_| value.is_container()) {
            Some((_, branch)) if !self.fits(*branch, value, None) => false,
            _ => self.fail(Fault::Union(union), value),
        }
    }
}

impl Tag {
    pub(super) fn branch_of(&self, value: Json<'_>) -> Option<usize> {
        let given = value.field(&self.key)?;
        self.values.iter().position(|known| given.is_text(known))
    }
}

impl Compiled {
    /// The object rules of a node and of everything that applies beside it.
    pub(super) fn objects_beside(&self, id: NodeId) -> Vec<&ObjectRules> {
        let mut ids = vec![id];
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            let unseen = self.nodes[id].beside().into_iter().filter(|other| !ids.contains(other));
            let unseen: Vec<_> = unseen.collect();
            ids.extend(unseen);
            next += 1;
        }
        ids.into_iter().filter_map(|id| self.nodes[id].object.as_deref()).collect()
    }
}
