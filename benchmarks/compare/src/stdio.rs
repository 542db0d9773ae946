//! MCP over pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use workloads::cases::Case;

use crate::mcp::{self, Request};
use crate::{Contender, Running, table};

pub struct Client {
    server: Running,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    last_id: u64,
}

fn read(output: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    output.read_until(b'\n', &mut line)?;
    Ok(line)
}

impl Client {
    pub fn start(mut command: Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).context("pipes")?;
        let mut client = Self {
            server: Running(child),
            input,
            output: BufReader::with_capacity(1 << 16, output),
            last_id: mcp::FIRST_ID,
        };
        client.ask(mcp::INITIALIZE)?;
        client.input.write_all(format!("{}\n", mcp::INITIALIZED).as_bytes())?;
        Ok(client)
    }

    pub fn ask(&mut self, message: &str) -> Result<Vec<u8>> {
        self.input.write_all(format!("{message}\n").as_bytes())?;
        read(&mut self.output)
    }

    /// Sends so many calls together, and reads their answers.
    fn batch(&mut self, case: &Case, request: &mut Request, calls: usize) -> Result<usize> {
        let mut pending = Vec::new();
        for left in (0..calls).rev() {
            self.last_id += 1;
            let line = request.with_id(self.last_id);
            if left == 0 || line.len() > 4096 {
                let whole = if pending.is_empty() {
                    line
                } else {
                    pending.extend(line);
                    &pending
                };
                self.input.write_all(whole)?;
            } else {
                pending.extend(line);
            }
        }
        (0..calls).try_for_each(|_| mcp::check(case, &read(&mut self.output)?))?;
        Ok(calls)
    }

    /// The peak of resident memory, and that less the pages of the program's own file.
    fn peak_bytes(&self) -> Result<(f64, f64)> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.0.id()))?;
        let bytes = |field| {
            Some(
                status
                    .lines()
                    .find_map(|line| line.strip_prefix(field)?.trim().strip_suffix(" kB"))?
                    .parse::<f64>()
                    .ok()?
                    * 1024.0,
            )
        };
        let (peak, file) = bytes("VmHWM:").zip(bytes("RssFile:")).context("a peak")?;
        Ok((peak, peak - file))
    }
}

pub fn calls() -> Result<()> {
    let lines = [
        "ours mcp --grant shop",
        "plain mcp --grant shop",
        "peer-rmcp stdio",
        "peer-rmcp tuned",
        "floor stdio",
    ];
    let contenders = lines.iter().map(|line| Contender::build(line)).collect::<Result<Vec<_>>>()?;
    table::heading(
        "MCP on stdio",
        &["Call", "Ours", "Our plain `fn`", "rmcp `stdio()`", "Tuned rmcp", "Floor"],
    );
    let mut peaks = (Vec::new(), Vec::new());
    for (in_flight, words) in [(1, "one at a time"), (64, "64 in flight")] {
        for case in mcp::cases() {
            let mut clients = contenders
                .iter()
                .map(|contender| Client::start(contender.command()))
                .collect::<Result<Vec<_>>>()?;
            for client in &mut clients {
                case.verify(&client.ask(&mcp::call(&case, ""))?);
            }
            let mut request = Request::new(mcp::call(&case, "") + "\n");
            let costs = table::best(&mut clients, |client| {
                mcp::pace(|| client.batch(&case, &mut request, in_flight))
            })?;
            table::ratios(&format!("{}, {words}", case.name), &costs, table::rate);
            if (case.name, in_flight) == ("large", 1) {
                peaks = clients.iter().map(Client::peak_bytes).collect::<Result<_>>()?;
            }
        }
    }
    table::ratios("peak memory, large", &peaks.0, table::megabytes);
    table::ratios("the same, without the program's file", &peaks.1, table::megabytes);
    Ok(())
}
