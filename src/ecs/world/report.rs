//! Making errors, and keeping them for the next flush or frame.

use std::{panic::Location, sync::OnceLock};

use crate::{
    ecs::{Error, ErrorKind, Errors, Result, World},
    storage::{ColumnId, Entity},
};

#[derive(Default)]
pub(crate) struct Report {
    errors: Option<Errors>,
    /// The first misuse of a call that has only `&World`.
    of_read: OnceLock<Error>,
    warnings: Vec<Error>,
}

impl World {
    /// Takes the warnings so far: things worth logging that are no call's failure, such as a
    /// folded inbox.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.report.warnings)
    }

    /// Keeps an error about an entity for the next flush or frame to return. A callback that works
    /// through many entities can thus report each bad one, and go on with the rest.
    #[cold]
    pub fn report_error(&mut self, entity: Entity, error: Error) {
        self.report(self.attribute(error, Some(entity), None));
    }

    /// An error that concerns no entity in particular.
    #[cold]
    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        self.attribute(kind.into(), None, None)
    }

    #[cold]
    pub(in crate::ecs) fn entity_error(&self, kind: ErrorKind, entity: Entity) -> Error {
        self.attribute(kind.into(), Some(entity), None)
    }

    #[cold]
    pub(crate) fn value_error(&self, kind: ErrorKind, entity: Entity, column: ColumnId) -> Error {
        self.attribute(kind.into(), Some(entity), Some(column))
    }

    /// Fills in what the error does not say yet.
    #[cold]
    pub(crate) fn attribute(
        &self,
        mut error: Error,
        entity: Option<Entity>,
        column: Option<ColumnId>,
    ) -> Error {
        let details = &mut *error.0;
        if details.entity.is_none() {
            details.entity = entity;
            details.entity_name = entity.and_then(|entity| match self.indexed_name(entity) {
                Some(name) => Some(name.into()),
                None => self
                    .component_name(entity)
                    .filter(|_| self.is_component(entity)),
            });
        }
        if details.component.is_none() {
            details.component = column.map(|column| self.column_name(column));
        }
        if details.system.is_none() {
            details.system = self.running_system().map(|s| self.label(s.entity()));
        }
        error
    }

    /// Why `entity` cannot be written to.
    #[cold]
    pub(in crate::ecs) fn dead_error(&self, entity: Entity) -> Error {
        let foreign = self.entities.is_foreign(entity);
        let kind = if foreign {
            ErrorKind::Foreign
        } else {
            ErrorKind::Dead
        };
        self.entity_error(kind, entity)
    }

    #[inline]
    pub(crate) fn require_alive(&self, entity: Entity) -> Result {
        if self.is_alive(entity) {
            Ok(())
        } else {
            Err(self.dead_error(entity))
        }
    }

    /// Lets a dead handle pass, but not one from another world.
    #[inline]
    pub(in crate::ecs) fn require_local(&self, entity: Entity) -> Result {
        if self.entities.is_foreign(entity) {
            return Err(self.dead_error(entity));
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn report(&mut self, error: Error) {
        let error = self.attribute(error, None, None);
        match &mut self.report.errors {
            None => self.report.errors = Some(error.into()),
            Some(errors) if errors.kept.len() < Errors::MAX_KEPT => errors.kept.push(error),
            Some(errors) => errors.omitted += 1,
        }
    }

    /// Reports the failure of a callback that was called for `entity`.
    #[inline]
    pub(in crate::ecs) fn report_outcome(&mut self, outcome: Result, entity: Entity) {
        if let Err(error) = outcome {
            self.report_error(entity, error);
        }
    }

    pub(crate) fn warn(&mut self, warning: Error) {
        if self.report.warnings.len() < Errors::MAX_KEPT {
            self.report.warnings.push(warning);
        }
    }

    /// Turns the result of a `try_` call into that of the plain one.
    #[inline]
    #[track_caller]
    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        let location = Location::caller();
        result.map_err(|e| self.report(e.at(location))).ok()
    }

    /// [`Self::keep`] for a read. Only the first such error is kept until the next flush or frame.
    #[inline(always)]
    #[track_caller]
    pub(in crate::ecs) fn keep_read(&self, result: Result) {
        if let Err(error) = result {
            _ = self.report.of_read.set(error.at(Location::caller()));
        }
    }

    /// [`Self::keep`] for a write, which passes over dead entities.
    #[inline]
    #[track_caller]
    pub(crate) fn keep_write(&mut self, result: Result) {
        if let Err(error) = result {
            self.report_unless_dead(error.at(Location::caller()));
        }
    }

    #[cold]
    pub(crate) fn report_unless_dead(&mut self, error: Error) {
        if !matches!(error.kind(), ErrorKind::Dead | ErrorKind::Foreign) {
            self.report(error);
        }
    }

    /// Runs `writes`, and returns with its result the errors that it would have left for the next
    /// [`flush`](Self::flush), such as those of the hooks and traits that it set off. Earlier
    /// errors stay kept, and so do these if `writes` panics. While the world is deferred, the
    /// writes are only queued, and their errors come with the drain.
    pub fn catch_errors<R>(&mut self, writes: impl FnOnce(&mut Self) -> R) -> (R, Option<Errors>) {
        let earlier = self.take_errors();
        let outcome = self.guarded(writes);
        let mut reported = self.take_errors().err();
        self.report.errors = earlier.err();
        if outcome.is_none() {
            // The panic takes the place of the result, so its errors must stay kept too.
            (reported.take().into_iter().flatten()).for_each(|error| self.report(error));
        }
        (self.unwrap_or_resume(outcome), reported)
    }

    pub(crate) fn take_errors(&mut self) -> Result<(), Errors> {
        if let Some(error) = self.report.of_read.take() {
            self.report(error);
        }
        self.report.errors.take().map_or(Ok(()), Err)
    }
}
