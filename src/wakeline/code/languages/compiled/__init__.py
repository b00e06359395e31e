"""What Go, Rust, Java and C# share: blocks in braces, packages, and names that are private or public."""
