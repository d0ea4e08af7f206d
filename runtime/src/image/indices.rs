//! A type for each list of an [`Image`], so that one list's index cannot be used on another.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::{CodeBlock, Image, Site, SourceLine, Statement};

macro_rules! index {
    ($name:ident into $list:ident: $item:ty) => {
        #[doc = concat!("A position in [`Image::", stringify!($list), "`].")]
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
        )]
        pub struct $name(pub u32);

        impl $name {
            pub fn position(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Image {
            type Output = $item;

            fn index(&self, index: $name) -> &$item {
                &self.$list[index.position()]
            }
        }
    };
}

index!(BlockIndex into blocks: CodeBlock);
index!(FileIndex into files: String);
index!(LineIndex into lines: SourceLine);
index!(SiteIndex into sites: Site);
index!(StatementIndex into statements: Statement);
