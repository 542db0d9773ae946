//! turbomcp over HTTP, where it is the fastest peer for small calls.

use axum::serve::ListenerExt;
use turbomcp::prelude::*;
use workloads::tools::{self, Greet, Greeting, Order, Place, Total};

#[derive(Clone)]
struct Shop;

#[server(name = "shop", version = "1.0.0")]
impl Shop {
    /// Greets.
    #[tool]
    async fn greet(&self, name: String, greeting: Option<String>) -> Json<Greeting> {
        Json(tools::greet(Greet { name, greeting }))
    }

    /// Places an order.
    #[tool]
    async fn place(&self, order: Order) -> Json<Total> {
        Json(tools::place(Place { order }))
    }
}

#[tokio::main]
async fn main() {
    let listener = tokio::net::TcpListener::bind(std::env::args().nth(1).unwrap()).await.unwrap();
    let router = Shop
        .builder()
        .into_axum_router()
        .into_make_service_with_connect_info::<std::net::SocketAddr>();
    axum::serve(listener.tap_io(|stream| stream.set_nodelay(true).unwrap()), router).await.unwrap();
}
