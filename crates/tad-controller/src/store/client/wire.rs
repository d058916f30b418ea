//! The few types of ClickHouse's RowBinary format that we use.

/// Reads values off the front of a buffer. `None` means that the buffer ends too soon.
pub(in crate::store) struct Reader<'a>(pub(in crate::store) &'a [u8]);

impl<'a> Reader<'a> {
    pub(in crate::store) fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub(in crate::store) fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(in crate::store) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(in crate::store) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(in crate::store) fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub(in crate::store) fn f64(&mut self) -> Option<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// The length of a string or an array, in LEB128.
    pub(in crate::store) fn length(&mut self) -> Option<usize> {
        let mut length = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = self.u8()?;
            length |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(length);
            }
        }
        None
    }

    pub(in crate::store) fn string(&mut self) -> Option<String> {
        let length = self.length()?;
        Some(String::from_utf8_lossy(self.bytes(length)?).into_owned())
    }

    pub(in crate::store) fn list<T>(
        &mut self,
        read: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        (0..self.length()?).map(|_| read(self)).collect()
    }
}

/// What `read` makes of `bytes`, if it takes all of them.
pub(in crate::store) fn whole<T>(
    bytes: &[u8],
    read: impl FnOnce(&mut Reader) -> Option<T>,
) -> Option<T> {
    let mut reader = Reader(bytes);
    read(&mut reader).filter(|_| reader.0.is_empty())
}

pub(in crate::store) fn write_length(out: &mut Vec<u8>, mut length: usize) {
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
}

pub(in crate::store) fn write_string(out: &mut Vec<u8>, text: &str) {
    write_length(out, text.len());
    out.extend_from_slice(text.as_bytes());
}
