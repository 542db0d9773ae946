use serde_json::json;

use crate::{Folder, MOCK};

#[test]
fn an_mcp_list_is_served_and_values_are_typed_by_its_schemas() {
    let folder = Folder::new();
    let properties = json!({
        "zip": {"type": "string"},
        "copies": {"type": "integer", "minimum": 1},
        "sizes": {"type": "array", "items": {"type": "integer"}},
    });
    let tool =
        json!({"name": "print.label", "inputSchema": {"type": "object", "properties": properties}});
    folder.write("tools.json", json!({"tools": [tool]}).to_string());
    let ran = folder.run(
        MOCK,
        "tools.json run print.label --json -i zip=007 -i copies=3 -i sizes=8 -i sizes=9",
    );
    assert_eq!(
        ran.json()["outputs"],
        json!({"arguments": {"zip": "007", "copies": 3, "sizes": [8, 9]}})
    );
    folder.run(MOCK, "tools.json run print.label -i copies=0").assert(2, "at least 1");
    folder.run(MOCK, "tools.json run print.label -i zipp=1").assert(2, "did you mean `zip`");
    folder.run(MOCK, "tools.json run print.label -i sizes=8,9").assert(2, "/sizes");
}

#[test]
fn a_catalog_keeps_its_operations_and_permissions() {
    let folder = Folder::new();
    folder.write("catalog.json", include_str!("../../newsroom/catalog.json"));
    let delete = "catalog.json run delete_content -i content=1";
    folder.run(MOCK, delete).assert(3, "access denied");
    folder.run(MOCK, &format!("{delete} --grant 'edit own content'")).assert(3, "--yes");
    folder.run(MOCK, &format!("{delete} --grant 'edit own content' --yes")).assert(0, "content");
}

#[test]
fn a_file_of_another_kind_is_named() {
    let folder = Folder::new();
    folder.write("other.json", "[]");
    folder
        .run(MOCK, "other.json list")
        .assert(2, "other.json is neither a catalog nor an MCP tool list");
}
