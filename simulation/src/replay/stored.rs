//! How a record's long lists stand in a checkpoint's head, and what stays out of it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytemuck::Pod;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::{Deref, DerefMut};

/// A list that is stored as its bytes, in Base64.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed<T>(pub Vec<T>);

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Packed<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> DerefMut for Packed<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<T> FromIterator<T> for Packed<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items))
    }
}

impl<T: Pod> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&STANDARD.encode(bytemuck::cast_slice::<T, u8>(&self.0)))
    }
}

impl<'a, T: Pod> Deserialize<'a> for Packed<T> {
    fn deserialize<D: Deserializer<'a>>(stored: D) -> Result<Self, D::Error> {
        let bytes = STANDARD.decode(String::deserialize(stored)?).map_err(D::Error::custom)?;
        match bytes.len() % size_of::<T>() {
            0 => Ok(Self(bytemuck::pod_collect_to_vec(&bytes))),
            _ => Err(D::Error::custom("a list in its record of the flow is cut short")),
        }
    }
}

/// Something that follows from the rest of the state. It is not stored, copied or compared.
#[derive(Debug)]
pub struct Cache<T>(pub Option<T>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Cache<T> {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl<T> PartialEq for Cache<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
