//! A record of the calls that a value makes to a serializer.

use std::{
    fmt::{Display, Write},
    hash::{Hash, Hasher},
    iter, mem, ptr,
};

use serde::{
    Serialize, Serializer,
    de::value::Error,
    ser::{self, Error as _},
};

use super::compare::hash;

/// How many sequences, maps and structs may lie within each other. No format reads more.
const MAX_CONTAINERS: u32 = 256;

/// How deep a value may be if options and newtypes count too. Most formats do not spell those, so
/// their own limits would let such a chain overflow the stack.
pub(super) const MAX_DEPTH: u32 = 3 * MAX_CONTAINERS;

pub(super) const TOO_DEEP: &str = "it is nested too deeply";

/// The name of a type, a variant or a field.
#[derive(Clone, Copy, Eq)]
pub(super) struct Name(pub &'static str);

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0) || self.0 == other.0
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// One call to a serializer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Call {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    /// As bytes, because the alignment of a 128-bit number would make every call larger.
    I128([u8; 16]),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128([u8; 16]),
    /// The bits of the float.
    F32(u32),
    F64(u64),
    Char(char),
    /// The start and end in [`Trace::text`].
    Str(usize, usize),
    /// The start and end in [`Trace::bytes`].
    Bytes(usize, usize),
    None,
    Some,
    Unit,
    UnitStruct(Name),
    Newtype(Name),
    Seq,
    Tuple,
    TupleStruct(Name),
    /// Its children are keys and values in turn.
    Map,
    /// Its children are [`Call::Field`]s and values in turn.
    Struct(Name),
    Field(Name),
    /// Has the index of the variant. Its one child is the variant, as a struct of that name.
    Enum(Name, u32),
}

#[derive(PartialEq)]
struct Node {
    call: Call,
    /// The index of the first node after this one's descendants.
    end: usize,
}

/// A value as serde sees it: a tree of calls, each parent before its children.
///
/// Equal traces mean equal values. The reverse does not hold, because a hash map has no order.
#[derive(Default)]
pub(super) struct Trace {
    nodes: Vec<Node>,
    pub text: String,
    pub bytes: Vec<u8>,
    /// A hash of the variant, if the value is an enum. The variants of an untagged enum can make
    /// the same calls.
    pub variant: u64,
    human_readable: bool,
    depth: u32,
    containers: u32,
}

impl PartialEq for Trace {
    fn eq(&self, other: &Self) -> bool {
        // Equal nodes mean equal lengths. Comparing two empty buffers takes some processors longer
        // than all the rest, because their pointers dangle.
        self.nodes == other.nodes
            && self.variant == other.variant
            && (self.text.is_empty() || self.text == other.text)
            && (self.bytes.is_empty() || self.bytes == other.bytes)
    }
}

impl Trace {
    /// Replaces the trace with that of `value`. If the value cannot be serialized, the trace holds
    /// the error in its place.
    pub fn record(&mut self, value: &impl Serialize, human_readable: bool) -> Result<(), String> {
        self.clear();
        self.human_readable = human_readable;
        self.variant = hash(mem::discriminant(value));
        value
            .serialize(&mut *self)
            .map_err(|error| self.fail(&error))
    }

    #[inline]
    fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bytes.clear();
        (self.depth, self.containers) = (0, 0);
    }

    fn fail(&mut self, error: &Error) -> String {
        self.clear();
        self.text = error.to_string();
        let call = Call::Str(0, self.text.len());
        self.nodes.push(Node { call, end: 1 });
        self.text.clone()
    }

    pub fn root(&self) -> Item<'_> {
        Item { trace: self, at: 0 }
    }

    pub fn calls(&self) -> impl Iterator<Item = Call> {
        self.nodes.iter().map(|node| node.call)
    }

    #[inline]
    fn leaf(&mut self, call: Call) -> Result<(), Error> {
        let end = self.nodes.len() + 1;
        self.nodes.push(Node { call, end });
        Ok(())
    }

    /// Adds a node that will have children, and returns its index.
    #[inline]
    fn open(&mut self, call: Call) -> Result<usize, Error> {
        self.depth += 1;
        if self.depth > MAX_DEPTH || self.containers > MAX_CONTAINERS {
            return Err(Error::custom(TOO_DEEP));
        }
        self.leaf(call)?;
        Ok(self.nodes.len() - 1)
    }

    #[inline]
    fn close(&mut self, at: usize) {
        self.depth -= 1;
        self.nodes[at].end = self.nodes.len();
    }

    fn wrap(
        &mut self,
        call: Call,
        child: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let at = self.open(call)?;
        child(self)?;
        self.close(at);
        Ok(())
    }

    /// Starts a container, which is a variant if `of_enum` is given.
    #[inline]
    fn container(&mut self, of_enum: Option<Call>, call: Call) -> Result<Container<'_>, Error> {
        self.containers += 1;
        Ok(Container {
            enum_at: of_enum.map(|call| self.open(call)).transpose()?,
            at: self.open(call)?,
            trace: self,
        })
    }
}

/// One node of a trace, with its descendants.
#[derive(Clone, Copy)]
pub(super) struct Item<'t> {
    pub trace: &'t Trace,
    at: usize,
}

impl Item<'_> {
    pub fn call(self) -> Call {
        self.trace.nodes[self.at].call
    }

    /// The first child of an item that has one.
    pub fn child(self) -> Self {
        let at = self.at + 1;
        Self { at, ..self }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let nodes = &self.trace.nodes;
        let (mut next, end) = (self.at + 1, nodes[self.at].end);
        iter::from_fn(move || {
            let at = (next < end).then_some(next)?;
            next = nodes[at].end;
            Some(Self { at, ..self })
        })
    }

    /// The keys and values of a map or a struct.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children();
        iter::from_fn(move || children.next().zip(children.next()))
    }
}

macro_rules! record_leaves {
    ($($method:ident($($value:ident: $Type:ty)?) => $call:expr,)*) => {$(
        #[inline]
        fn $method(self $(, $value: $Type)?) -> Result<(), Error> {
            self.leaf($call)
        }
    )*};
}

type Str = &'static str;

impl<'t> Serializer for &'t mut Trace {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Container<'t>;
    type SerializeTuple = Container<'t>;
    type SerializeTupleStruct = Container<'t>;
    type SerializeTupleVariant = Container<'t>;
    type SerializeMap = Container<'t>;
    type SerializeStruct = Container<'t>;
    type SerializeStructVariant = Container<'t>;

    record_leaves! {
        serialize_bool(v: bool) => Call::Bool(v),
        serialize_i8(v: i8) => Call::I8(v),
        serialize_i16(v: i16) => Call::I16(v),
        serialize_i32(v: i32) => Call::I32(v),
        serialize_i64(v: i64) => Call::I64(v),
        serialize_i128(v: i128) => Call::I128(v.to_ne_bytes()),
        serialize_u8(v: u8) => Call::U8(v),
        serialize_u16(v: u16) => Call::U16(v),
        serialize_u32(v: u32) => Call::U32(v),
        serialize_u64(v: u64) => Call::U64(v),
        serialize_u128(v: u128) => Call::U128(v.to_ne_bytes()),
        serialize_f32(v: f32) => Call::F32(v.to_bits()),
        serialize_f64(v: f64) => Call::F64(v.to_bits()),
        serialize_char(v: char) => Call::Char(v),
        serialize_none() => Call::None,
        serialize_unit() => Call::Unit,
        serialize_unit_struct(name: Str) => Call::UnitStruct(Name(name)),
    }

    fn serialize_str(self, text: &str) -> Result<(), Error> {
        let start = self.text.len();
        self.text += text;
        self.leaf(Call::Str(start, self.text.len()))
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<(), Error> {
        let start = self.text.len();
        write!(self.text, "{value}").map_err(Error::custom)?;
        self.leaf(Call::Str(start, self.text.len()))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), Error> {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        self.leaf(Call::Bytes(start, self.bytes.len()))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        self.wrap(Call::Some, |trace| value.serialize(trace))
    }

    fn serialize_newtype_struct<T>(self, name: Str, value: &T) -> Result<(), Error>
    where
        T: Serialize + ?Sized,
    {
        self.wrap(Call::Newtype(Name(name)), |trace| value.serialize(trace))
    }

    fn serialize_unit_variant(self, name: Str, index: u32, variant: Str) -> Result<(), Error> {
        self.wrap(Call::Enum(Name(name), index), |trace| {
            trace.serialize_unit_struct(variant)
        })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Str,
        index: u32,
        variant: Str,
        value: &T,
    ) -> Result<(), Error> {
        let of_enum = Some(Call::Enum(Name(name), index));
        let container = self.container(of_enum, Call::Newtype(Name(variant)))?;
        value.serialize(&mut *container.trace)?;
        container.close()
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Container<'t>, Error> {
        self.container(None, Call::Seq)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Container<'t>, Error> {
        self.container(None, Call::Tuple)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: Str, _: usize) -> Result<Container<'t>, Error> {
        self.container(None, Call::TupleStruct(Name(name)))
    }

    fn serialize_tuple_variant(
        self,
        name: Str,
        index: u32,
        variant: Str,
        _: usize,
    ) -> Result<Container<'t>, Error> {
        let of_enum = Some(Call::Enum(Name(name), index));
        self.container(of_enum, Call::TupleStruct(Name(variant)))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Container<'t>, Error> {
        self.container(None, Call::Map)
    }

    #[inline]
    fn serialize_struct(self, name: Str, _: usize) -> Result<Container<'t>, Error> {
        self.container(None, Call::Struct(Name(name)))
    }

    fn serialize_struct_variant(
        self,
        name: Str,
        index: u32,
        variant: Str,
        _: usize,
    ) -> Result<Container<'t>, Error> {
        let of_enum = Some(Call::Enum(Name(name), index));
        self.container(of_enum, Call::Struct(Name(variant)))
    }

    fn is_human_readable(&self) -> bool {
        self.human_readable
    }
}

/// A node whose children are being recorded.
pub(super) struct Container<'t> {
    trace: &'t mut Trace,
    at: usize,
    /// The [`Call::Enum`] of which it is the variant.
    enum_at: Option<usize>,
}

impl Container<'_> {
    #[inline]
    fn close(self) -> Result<(), Error> {
        self.trace.containers -= 1;
        self.trace.close(self.at);
        if let Some(at) = self.enum_at {
            self.trace.close(at);
        }
        Ok(())
    }
}

macro_rules! record_children {
    ($($Trait:ident { $($method:ident($($field:ident)?))* })*) => {$(
        impl ser::$Trait for Container<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T>(&mut self, $($field: Str,)? value: &T) -> Result<(), Error>
            where
                T: Serialize + ?Sized,
            {
                $(self.trace.leaf(Call::Field(Name($field)))?;)?
                value.serialize(&mut *self.trace)
            })*

            #[inline]
            fn end(self) -> Result<(), Error> {
                self.close()
            }
        }
    )*};
}

record_children! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(name) }
    SerializeStructVariant { serialize_field(name) }
}
