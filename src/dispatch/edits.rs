//! Editing a request where it lies. Only the device knows how far it has come, so a kernel does it.

use std::collections::HashMap;

use super::launches::Part;
use super::operand::Operand;
use super::program::Program;
use super::{Gpu, Slots, tenant::Tenant};
use crate::kernel::{Params, Role, edit::Edit, tuning::TOKENS_AN_EDIT};
use crate::ops::{edits::validate_truncation, sampling::validate_lengths};
use crate::{ElementType, Error, Result, Shape, plan};

/// None of these waits for the device, and each costs what it changes. The first compiles a small
/// kernel, even if it appends no token.
impl<G: Gpu> Slots<G> {
    /// Adds tokens that the sampler did not draw, as [`Sampling::append`](crate::Sampling::append) does.
    pub fn append(&self, slot: usize, tokens: &[u32]) -> Result<()> {
        validate_lengths(tokens.len(), 0, 0)?;
        let mut tenants = self.tenants();
        let tenant = self.tenant(&mut tenants, slot)?;
        let Some(&last_token) = tokens.last() else { return self.editor().map(drop) };
        // The ring would only overwrite the earlier ones.
        let mut unlisted = tokens.len().saturating_sub(self.capacity.history);
        let mut rest = &tokens[unlisted..];
        while unlisted + rest.len() > 0 {
            let (list, later) = rest.split_at(rest.len().min(TOKENS_AN_EDIT));
            let (added, listed) = ((unlisted + list.len()) as u32, list.len() as u32);
            self.edit(Edit { added, listed, last_token, ..Edit::of(slot) }, list)?;
            (unlisted, rest) = (0, later);
        }
        (tenant.length, tenant.stopped) = (tenant.length + tokens.len(), None);
        Ok(())
    }

    /// Rolls back to the first `length` tokens of the text, as
    /// [`Sampling::truncate`](crate::Sampling::truncate) does.
    ///
    /// The ring cannot bring back what the removed tokens overwrote. While the penalties would need
    /// that, the slot gives [`Status::HISTORY_FULL`](crate::Status::HISTORY_FULL).
    pub fn truncate(&self, slot: usize, length: usize) -> Result<()> {
        let mut tenants = self.tenants();
        let tenant = self.tenant(&mut tenants, slot)?;
        validate_truncation(length, tenant.prompt)?;
        let kept = length.try_into().unwrap_or(u32::MAX);
        self.edit(Edit { kept, ..Edit::of(slot) }.with_seed(tenant.new_seed()), &[])?;
        tenant.truncate(length);
        Ok(())
    }

    /// Replaces all that slot `to` held by a copy of the request in `from`, on another stream, as
    /// [`Sampling::fork`](crate::Sampling::fork) does.
    pub fn fork(&self, from: usize, to: usize, stream: u32) -> Result<()> {
        self.first_byte(to)?;
        if to == from {
            return Err(Error::invalid("to", to, "another slot than the one that is forked"));
        }
        let mut tenants = self.tenants();
        let mut copy = self.tenant(&mut tenants, from)?.clone();
        copy.fork_stream = Some(stream);
        let edit = Edit { target: to as u32, stream, ..Edit::of(from) };
        self.edit(edit.with_seed(copy.new_seed()), &[])?;
        tenants.insert(to, copy);
        Ok(())
    }

    fn tenant<'a>(
        &self,
        tenants: &'a mut HashMap<usize, Tenant>,
        slot: usize,
    ) -> Result<&'a mut Tenant> {
        self.first_byte(slot)?;
        let empty = || Error::invalid("slot", format!("{slot}, which is empty"), "written first");
        tenants.get_mut(&slot).ok_or_else(empty)
    }

    /// The caller holds the tenants' lock, so no other edit comes between the write and the launch.
    fn edit(&self, edit: Edit, tokens: &[u32]) -> Result<()> {
        let editor = self.editor()?;
        self.context.write(self.scratch(), &[bytemuck::cast_slice(&[edit]), tokens].concat())?;
        self.context.run(std::slice::from_ref(editor))
    }

    fn slot_words(&self) -> u64 {
        (self.count() * self.capacity.words()) as u64
    }

    fn scratch(&self) -> G::Slice<'_> {
        G::slice(&self.buffer, 4 * self.slot_words() + self.context.limits.binding_gap..)
    }

    fn editor(&self) -> Result<&G::Bound> {
        if let Some(editor) = self.editor.get() {
            return Ok(editor);
        }
        let (capacity, shape, scratch) = (self.capacity, Shape::new(1, 0), Some(self.scratch()));
        let plan = plan::edit::plan(capacity.words(), capacity.history);
        let program = Program::compile(&self.context, ElementType::F32, shape, plan)?;
        let operands = vec![
            (Some(G::slice(&self.buffer, ..)), Operand::whole(Role::Slots, self.slot_words())),
            (scratch, program.scratch(scratch, 1)?),
        ];
        let params = |_, part: &Part| {
            capacity.params(part.place(Role::Slots), self.count(), Params::default())
        };
        let editor = program.bind(&[(shape, operands)], params)?;
        Ok(self.editor.get_or_init(|| editor))
    }
}
