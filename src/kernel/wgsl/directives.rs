//! The shaders' three directives.
//!
//! - `#import folder/name` pastes `shaders/lib/folder/name.wgsl`, the first time only.
//! - `#if NAME`, `#else` and `#endif` keep lines when a constant is set and not 0. `#if !NAME` is
//!   the opposite.
//! - `#unroll i COUNT` to `#endunroll` repeats a block with `i` as a constant. Drivers keep an
//!   array in registers only when every index is constant, and WGSL has no way to ask for that.
//!
//! An unknown directive, constant or file is an error, in a branch that is not taken too.

use super::file;

pub fn expand(text: &str, constants: &[(String, Option<u32>)]) -> Result<String, String> {
    Expander { constants, imported: Vec::new() }.whole(text)
}

struct Expander<'a> {
    constants: &'a [(String, Option<u32>)],
    imported: Vec<&'a str>,
}

impl<'a> Expander<'a> {
    fn value(&self, name: &str) -> Result<Option<u32>, String> {
        let constant = self.constants.iter().find(|(known, _)| known == name);
        constant.map(|(_, value)| *value).ok_or_else(|| format!("no constant is named {name}"))
    }

    fn whole(&mut self, text: &'a str) -> Result<String, String> {
        Ok(self.block(&mut text.lines(), true, &[""])?.0)
    }

    /// Expands lines up to one of `ends`, and says which. The text's own end is the empty one.
    /// A block that is not live is only checked.
    fn block(
        &mut self,
        lines: &mut std::str::Lines<'a>,
        live: bool,
        ends: &[&str],
    ) -> Result<(String, &'a str), String> {
        let mut wgsl = String::new();
        while let Some(line) = lines.next() {
            let Some(directive) = line.trim_start().strip_prefix('#') else {
                wgsl.extend([line, "\n"].into_iter().filter(|_| live));
                continue;
            };
            match directive.split_whitespace().collect::<Vec<_>>()[..] {
                [end] if ends.contains(&end) => return Ok((wgsl, end)),
                ["if", name] => {
                    let value = self.value(name.strip_prefix('!').unwrap_or(name))?;
                    let holds = value.is_some_and(|value| value != 0) != name.starts_with('!');
                    let (body, end) = self.block(lines, live && holds, &["else", "endif"])?;
                    wgsl += &body;
                    if end == "else" {
                        wgsl += &self.block(lines, live && !holds, &["endif"])?.0;
                    }
                }
                ["unroll", index, name] => {
                    let count = name.parse().map(Some).or_else(|_| self.value(name))?;
                    let count = if live { count } else { Some(0) };
                    let body = self.block(lines, live, &["endunroll"])?.0;
                    for value in 0..count.ok_or_else(|| format!("the plan does not set {name}"))? {
                        wgsl += &format!("{{ const {index} = {value}u;\n{body}}}\n");
                    }
                }
                ["import", path] => {
                    let text = file(&format!("lib/{path}"));
                    let text = text.ok_or_else(|| format!("no file is listed as lib/{path}"))?;
                    if live && !self.imported.contains(&path) {
                        self.imported.push(path);
                        wgsl += &self.whole(text)?;
                    }
                }
                _ => return Err(format!("`{line}` is no directive, or is out of place")),
            }
        }
        match ends {
            [.., last] if !last.is_empty() => Err(format!("#{last} is missing")),
            _ => Ok((wgsl, "")),
        }
    }
}
